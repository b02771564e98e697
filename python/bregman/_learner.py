"""What every learner shares: its summary, its warnings and its saved state."""

import os
from typing import Any, ClassVar, TypeVar

from . import _native
from ._arrow import for_each_batch, is_stream
from ._frames import Frame, join
from ._options import format_options
from ._results import Result, Summary, warn
from ._totals import without_total

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Self = TypeVar("Self", bound="Learner")


class Learner:
    """One of the library's models. Threads may share it, and then take turns."""

    _kind: ClassVar[str]
    _model: _native.Model
    _warned: set[str]

    def __init__(self, **options: Any) -> None:
        self._adopt(_native.Model(self._kind, format_options(self._kind, options)))

    def _adopt(self, model: _native.Model) -> None:
        self._model = model
        self._warned = set()

    @classmethod
    def _around(cls: type[Self], model: _native.Model) -> Self:
        learner = cls.__new__(cls)
        learner._adopt(model)
        return learner

    def summary(self) -> Summary:
        """What the command prints as JSON, for the rounds since this was made or loaded."""
        summary = self._model.summary(Summary)
        for message in summary["warnings"]:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)
        return summary

    def certificate(self) -> Summary:
        """The regret and its bounds, over the learner's whole life.

        A figure that does not apply is None, and `reason` says why.
        """
        certificate: Summary = self.summary()["certificate"]
        return certificate

    def save(self, path: Path) -> None:
        """Write the whole state as the command does. The file is replaced whole or not at all."""
        self._model.save(path)

    def _run_table(
        self, data: Any, trace: bool, new_file: bool = False, results: bool = True
    ) -> Result:
        def feed(batch: Any) -> tuple[Any, Any]:
            nonlocal new_file
            frame = Frame(batch, model) if is_stream(data) else without_total(Frame(batch, model))
            table = frame.table()
            if new_file:
                model.guess(table)
            new_file = False
            columns, rounds = model.feed(table, trace, results)
            return frame.like(columns) if results else None, frame.like(
                rounds, keep_shape=False
            ) if rounds else None

        with self._model as model:
            frames, traces = map(list, zip(*for_each_batch(data, feed), strict=True))
            return Result(self.summary(), frame=join(frames), trace=join(traces))

    def __getstate__(self) -> dict[str, Any]:
        with self._model as model:
            return {**vars(self), "_model": model.to_bytes(), "_own": model.own, "_warned": set()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        own, saved = vars(self).pop("_own"), vars(self).pop("_model")
        self._model = _native.Model(self._kind, (), own, saved)

    def __repr__(self) -> str:
        names = [name for name, *_ in _native.options_of(self._kind) if name != "kernels"]
        values = {name.replace("-", "_"): self._model.option(name) for name in names}
        shown = ", ".join(f"{name}={value!r:.60}" for name, value in values.items() if value)
        return f"{type(self).__name__}({shown})"
