"""Combining forecasts, and choosing portfolios."""

from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._arrow import read_whole
from ._cells import as_text, in_normal_form, is_missing
from ._frames import Frame, is_list_of_frames, join
from ._learner import Learner, Path
from ._options import format_options, with_options_of
from ._results import Result
from ._totals import without_total


@with_options_of("combine")
class Combiner(Learner):
    """Mixes many forecasts into one, and goes on from frame to frame.

    `loss` may be a function (forecast, outcome) → (loss, slope) that is convex in the forecast.
    """

    _kind = "combine"
    _has_run = False

    def __init__(
        self,
        *,
        loss: str | Callable[[float, float], tuple[float, float]] | None = None,
        **options: Any,
    ) -> None:
        self._open(options | {"loss": loss})

    def _open(self, options: dict[str, Any], path: Path | None = None) -> None:
        own = {"loss": options.pop("loss")} if callable(options.get("loss")) else {}
        formatted = format_options("combine", options)
        self._adopt(_native.Model("combine", formatted, own, path=path))

    def run(self, frame: Any = None, outcomes: Any = None, *, trace: bool = False) -> Result:
        """Forecast each row, and learn from each outcome once it is known.

        A list of frames is read as the command reads several files. `outcomes` holds the target by
        time and series, for these rows or for earlier ones. The result's `frame` has the forecasts,
        and its `weights_frame` each expert's weight on each row. Bad data is refused before any
        row is played.
        """
        with self._model as model:
            given = frame if is_list_of_frames(frame) else [] if frame is None else [frame]
            forecasts = [without_total(Frame(part, model)) for part in given]
            known = None if outcomes is None else without_total(Frame(outcomes, model))
            tables = [part.table() for part in forecasts]
            # A guess marks a new file. At first it would miss a target that only another table has.
            if tables and (self._has_run or len(tables) + bool(known) == 1):
                model.guess(tables[0])
            results, weights, rounds = _native.combine(
                model, tables, known.table() if known else None, trace
            )
            self._has_run = True
            source = forecasts[0] if forecasts else known
            assert source
            if trace:
                parts = [dict(part) for part in (rounds, model.trace_open_round()) if part]
                rounds = list(join(parts).items()) if parts else []
            return Result(
                self.summary(),
                frame=source.like(results),
                trace=source.like(rounds, keep_shape=False) if rounds else None,
                weights_frame=source.like(weights),
            )

    def forecast(self, forecasts: Any, time: Any = None) -> float:
        """Combine one row of one series: a dict by expert, or a sequence."""
        names = None
        if isinstance(forecasts, Mapping) or hasattr(forecasts, "items"):
            forecasts = dict(forecasts.items())
            names = in_normal_form([as_text(name) or "" for name in forecasts], self._model)
            forecasts = [None if is_missing(value) else value for value in forecasts.values()]
        return _native.forecast(self._model, as_text(time), names, forecasts)

    def interval(self, time: Any = None) -> tuple[float, float]:
        """With `interval=`: (lower, upper) of the row forecast for that time, or of the last."""
        return _native.interval(self._model, as_text(time))

    def observe(self, outcome: float, time: Any = None) -> None:
        """Give the outcome of the row forecast for that time, or else of the last row.

        Another outcome for the same time revises it.
        """
        _native.observe(self._model, as_text(time), outcome)


@with_options_of("portfolio")
class Portfolio(Learner):
    """Divides a wealth of 1 among assets, and goes on from frame to frame."""

    _kind = "portfolio"

    def run(self, frame: Any, *, trace: bool = False) -> Result:
        """Play the rows, which have a column for each asset, in order of time.

        The result's `frame` has each round's shares, and the wealth after it.
        """
        return self._run_table(read_whole(frame), trace)


@with_options_of("combine")
def combine(
    frame: Any,
    target: str | None = None,
    *,
    outcomes: Any = None,
    trace: bool = False,
    **options: Any,
) -> Result:
    """Combine the forecasts in a frame, as a new `Combiner` would."""
    return Combiner(target=target, **options).run(frame, outcomes, trace=trace)


@with_options_of("portfolio")
def portfolio(frame: Any, *, trace: bool = False, **options: Any) -> Result:
    """Invest through a frame of prices, as a new `Portfolio` would."""
    return Portfolio(**options).run(frame, trace=trace)
