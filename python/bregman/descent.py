"""The bare game: mirror descent on a convex set, with built-in or own mathematics."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrow import is_arrow
from ._cells import Doubles, library_of
from ._frames import Frame, is_records, named_columns
from ._learner import Learner, Path
from ._options import format_options, with_options_of
from ._results import Result, Summary

Loss = Callable[[Doubles], tuple[float, ArrayLike]]
RowLoss = Callable[[Doubles, Any], tuple[float, ArrayLike]]


@dataclass(frozen=True)
class Map:
    """A mirror map: R(w), its gradient θ = ∇R(w), and the inverse of that gradient.

    If R is a sum over coordinates, it works on a box, a simplex and all of space. Any other map
    needs a `Set` that projects under it.
    """

    value: Callable[[Doubles], float]
    gradient: Callable[[Doubles], ArrayLike]
    inverse: Callable[[Doubles], ArrayLike] | None = None

    def _at(self, w: Doubles) -> tuple[float, ArrayLike]:
        return self.value(w.copy()), self.gradient(w)


@dataclass(frozen=True)
class Set:
    """A convex set.

    `project(θ)` is the w in it that minimises R(w) − ⟨θ, w⟩: under the Euclidean map, the nearest
    to θ. `minimize_linear(z)` is the u in it that minimises ⟨z, u⟩, which the certificate needs.
    The steps "adaptive" and "lipschitz" need its Euclidean `diameter`. With those two, `project`
    may be left out: the rule is then "frank-wolfe", which calls `minimize_linear` once a round.
    """

    project: Callable[[Doubles], ArrayLike] | None = None
    minimize_linear: Callable[[Doubles], ArrayLike] | None = None
    diameter: float | None = None

    def __post_init__(self) -> None:
        if self.project is None and self.minimize_linear is None:
            raise TypeError("a Set needs project, or minimize_linear and diameter")


def box(low: ArrayLike, high: ArrayLike) -> str:
    """The `set` between `low` and `high`. Each is one number, or one for each coordinate."""
    ends = np.stack(np.broadcast_arrays(low, high), axis=-1).astype(float)
    return "box:" + ",".join(map(repr, ends.ravel().tolist()))


@dataclass(frozen=True)
class Minimum:
    """`x` is the average of `rounds` decisions. f(x) − min f ≤ `gap`, or `reason` says why not."""

    x: Doubles
    rounds: int
    gap: float | None
    reason: str | None


class _Losses:
    """The loss function of each round, by its number. The certificate asks for past ones again."""

    def __init__(self, functions: Iterable[Loss] = (), first: int = 1) -> None:
        self.functions = list(functions)
        self.first = first

    def __call__(self, number: int, w: Doubles) -> tuple[float, ArrayLike]:
        return self.functions[number - self.first](w)


def _take_own_parts(options: dict[str, Any]) -> dict[str, Any]:
    """Move a Map, a Set and a step function out of the options."""
    own: dict[str, Any] = {}
    if isinstance(options.get("map"), Map):
        given = options.pop("map")
        own |= {"map": given._at, "inverse": given.inverse}
    if isinstance(options.get("set"), Set):
        own |= vars(options.pop("set"))
    if callable(options.get("step")):
        own["step"] = options.pop("step")
    return {name: part for name, part in own.items() if part is not None}


def _on_row(loss: RowLoss, row: Any, w: Doubles) -> tuple[float, ArrayLike]:
    return loss(w, row)


@with_options_of("play")
class MirrorDescent(Learner):
    """Online mirror descent: read `decision`, then `update` with that round's loss.

    A round's loss is a row of numbers, or a function w → (loss, gradient). `map` may be a `Map`,
    `set` a `Set`, `step` a function of the round's number, from 1, and `loss` a function
    (w, row) → (loss, gradient) that gives rows their meaning. Functions are kept, so that the
    certificate can find the best fixed decision, unless loss="unknown". `rule` chooses another
    learner for the same game.
    """

    _kind = "play"
    _row_loss: RowLoss | None = None
    _losses: _Losses | None = None
    _last_hint: bytes | None = None

    def __init__(
        self,
        dim: int | None = None,
        set: str | Set | None = None,
        map: str | Map | None = None,
        update: str | None = None,
        step: str | Callable[[int], float] | None = None,
        loss: str | RowLoss | None = None,
        **options: Any,
    ) -> None:
        options |= {"dim": dim, "set": set, "map": map, "update": update, "step": step}
        self._open(options | {"loss": loss})

    def _open(self, options: dict[str, Any], path: Path | None = None, past: Any = None) -> None:
        own = _take_own_parts(options)
        row_loss = options.pop("loss") if callable(options.get("loss")) else None
        losses = None
        if row_loss or past is not None:
            own["gradient"] = losses = _Losses(
                _as_functions(() if past is None else past, row_loss)
            )
        formatted = format_options("play", options)
        self._adopt(_native.Model("play", formatted, own, path=path))
        self._row_loss, self._losses = row_loss, losses
        if path is not None and losses and self._rounds() != len(losses.functions):
            raise ValueError(f"past must hold the losses of all {self._rounds()} saved rounds")

    @property
    def decision(self) -> Doubles:
        """The coming round's decision, as an array of the caller's own."""
        return _native.decision(self._model)

    def update(self, g: ArrayLike | Loss) -> None:
        """Play one round. If it fails, nothing changes. A Series with names is a frame's row."""
        if type(g) is np.ndarray and self._losses is None:
            _native.update(self._model, g)
        elif self._row_loss or callable(g):
            self._play_functions([g], False)
        else:
            self._play_row(g)

    def hint(self, guess: ArrayLike) -> None:
        """Under rule="optimistic", guess the coming round's gradient. It changes `decision`."""
        with self._model as model:
            # A first loss that is a function starts the model afresh.
            self._last_hint = _native.hint(model, guess)

    def tell(self, value: float) -> None:
        """Under loss="value", hand back the loss at `decision`.

        A round of the rule "two-point" takes two calls, and `decision` moves between them.
        """
        _native.tell(self._model, value)

    def certificate(self, against: ArrayLike | None = None) -> Summary:
        """The regret and its bounds, over the learner's whole life.

        `against` is a decision in the set, or "best", to compare with for this call alone; the
        result then has the `theorems` that apply. A figure that does not apply is None, and
        `reason` says why.
        """
        if against is None:
            return super().certificate()
        if isinstance(against, str):
            against = None if against == "best" else [float(x) for x in against.split(",")]
        return _native.compare(self._model, against, Summary)

    def _play_row(self, g: Any) -> None:
        with self._model as model:
            self._refuse_rows_after_functions()
            if library_of(g) == "pandas" and g.ndim == 1 and g.index.inferred_type == "string":
                model.feed(Frame(g.to_frame().T, model, with_index=False).table(), False)
            else:
                _native.update(model, g)

    def run(
        self, G: Any, *, trace: bool = False, decisions: bool = True, hints: ArrayLike | None = None
    ) -> Result:
        """Play a round for each row or function in G. A failure keeps the rounds before it.

        Row t of the result's `frame` was decided before row t of G was seen. Without
        `decisions` it is None, which is faster. Row t of `hints` is given to `hint` before round t.
        """
        G = list(G) if isinstance(G, Iterator) and not is_arrow(G) else G
        G = G.toarray() if hasattr(type(G), "toarray") else G  # the decisions are dense anyway
        functions = isinstance(G, list | tuple) and any(map(callable, G))
        with self._model as model:
            if hints is not None:
                if trace or is_records(G) or _is_frame(G):
                    raise ValueError(
                        'for a trace or a frame, add the hints as columns, under hints="same"'
                    )
                if functions or self._row_loss:
                    played = self._play_hinted_functions(G, np.asarray(hints), decisions)
                else:
                    self._refuse_rows_after_functions()
                    played = _native.play_hinted_rows(model, G, np.asarray(hints), decisions)
            elif functions or self._row_loss:
                if trace:
                    raise ValueError("trace needs rows under a built-in loss")
                played = self._play_functions(G, decisions)
            else:
                self._refuse_rows_after_functions()
                if (
                    trace
                    or is_records(G)
                    or _is_frame(G)
                    or model.option("hints") in ("same", "next")
                ):
                    return self._run_table(G, trace, results=decisions)
                played = _native.play_rows(model, G, decisions)
            return Result(self.summary(), frame=played, trace=None)

    def _play_hinted_functions(self, rounds: Any, hints: Doubles, kept: bool) -> Doubles | None:
        if hints.ndim != 2 or len(hints) != len(rounds):
            raise ValueError(
                f"hints needs a row for each of {len(rounds)} rounds, not the shape {hints.shape}"
            )
        played = np.empty(hints.shape) if kept else None
        for t, (g, guess) in enumerate(zip(rounds, hints, strict=True)):
            self.hint(guess)
            if played is not None:
                played[t] = self.decision
            self.update(g)
        return played

    def _refuse_rows_after_functions(self) -> None:
        if self._model.option("loss") == "own":
            raise TypeError('earlier losses were functions: to mix in rows, use loss="unknown"')

    def _rounds(self) -> int:
        return _native.minimize(self._model, 0, False, 0)[1]

    def _reopen(self, losses: _Losses | None, afresh: bool) -> None:
        """The library must know from the start whether losses are functions."""
        model = self._model
        values = {name: model.option(name) for name, *_ in _native.options_of("play")}
        options = [f"{k}={v}" for k, v in values.items() if k != "loss" and v not in (None, "own")]
        own = {name: part for name, part in model.own.items() if name != "gradient"}
        model.reopen(options, own | ({"gradient": losses} if losses else {}), afresh)
        self._losses = losses
        if afresh and self._last_hint is not None:
            _native.hint(model, np.frombuffer(self._last_hint))

    def _play_functions(self, rounds: Any, kept: bool) -> Doubles | None:
        functions = _as_functions(rounds, self._row_loss)
        with self._model as model:
            _native.decision(model)  # which fails if the length is not known
            loss, losses = model.option("loss"), self._losses or _Losses()
            switches = loss not in ("own", "unknown")
            if switches and (loss != "linear" or self.summary()["lifetime_rounds"] > 0):
                raise TypeError(
                    f'rows are {loss} losses here: to play functions, use loss="unknown"'
                )
            if not self._losses:
                self._reopen(losses, afresh=switches)
            if loss == "unknown":
                losses.functions, losses.first = [], self._rounds() + 1
            losses.functions += functions
            try:
                return _native.play_functions(model, len(functions), kept)
            except BaseException:
                del losses.functions[self._rounds() + 1 - losses.first :]
                if switches and not losses.functions:
                    self._reopen(None, afresh=True)
                raise

    def __getstate__(self) -> dict[str, Any]:
        with self._model as model:
            state = super().__getstate__()
            if self._losses:  # a copy must not share the list, which grows
                kept = self._losses.functions if model.option("loss") == "own" else []
                state["_losses"] = _Losses(kept)
                state["_own"] = model.own | {"gradient": state["_losses"]}
            return state


def _is_frame(rounds: Any) -> bool:
    return is_arrow(rounds) or named_columns(rounds) is not None


def _as_functions(rounds: Any, row_loss: RowLoss | None) -> list[Loss]:
    if _is_frame(rounds):
        raise TypeError("with a loss function, give the rounds as an array or a list")
    if row_loss:
        # The caller may go on to fill the same array with the next row.
        rows = [row.copy() if isinstance(row, np.ndarray) else row for row in rounds]
        return [partial(_on_row, row_loss, row) for row in rows]
    functions = list(rounds)
    if not all(map(callable, functions)):
        raise TypeError("the rounds of one run are all rows, or all functions")
    return functions


def minimize(
    gradient: Callable[[Doubles], ArrayLike],
    dim: int,
    set: str | Set,
    *,
    tol: float | None = None,
    max_rounds: int = 10_000,
    exact: bool = False,
    **options: Any,
) -> Minimum:
    """Minimise a convex function over a set by averaged stochastic gradient descent.

    `gradient(w)` may be noisy. If it is `exact`, the result's `gap` is certified, and the run ends
    as soon as that is at most `tol`. Other options are those of `MirrorDescent`.
    """
    if max_rounds < 0:
        raise ValueError(f"max_rounds must be 0 or more, not {max_rounds}")
    options |= {"dim": dim, "set": set, "loss": "unknown"}
    own = _take_own_parts(options) | {"gradient": lambda _, w: (0, gradient(w))}
    model = _native.Model("play", format_options("play", options), own)
    if (model.option("rule") or "").startswith(("one-point", "two-point")):
        raise ValueError("this rule learns from the values of losses: use MirrorDescent.run")
    return Minimum(*_native.minimize(model, max_rounds, exact, tol or 0))
