"""Choosing among arms whose rewards are seen only when chosen, and judging policies on logs."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._cells import Use, as_text, in_normal_form, is_missing
from ._learner import Learner
from ._options import with_options_of
from ._results import Result, Summary

Decision = _native.Decision
Slate = _native.Slate


@with_options_of("bandit")
class Bandit(_native.Chooser, Learner):
    """Chooses an arm, and learns from its reward whenever that comes."""

    _kind = "bandit"

    def run(self, frame: Any, *, trace: bool = False) -> Result:
        """Play a table that has a column for each arm or, with `target`, a class on each row.

        Only the chosen cells are seen. The result's `frame` is the log of the decisions.
        """
        return self._run_as("no", frame, trace)

    def learn(self, log: Any) -> Result:
        """Learn from another policy's log: its arms, probabilities, rewards and context."""
        return self._run_as("yes", log, False)

    def _run_as(self, log: str, frame: Any, trace: bool) -> Result:
        with self._model as model:
            if (model.option("log") or "no") != log:
                names = "rewards", "losses", "unseen", "slots", "kernels"
                unsaved = [(name, model.option(name)) for name in names]
                kept = [f"{name}={value}" for name, value in unsaved if value]
                model.reopen([*kept, f"log={log}"], {}, afresh=False)
            self._context = None
            return self._run_table(frame, trace, new_file=True)

    def _as_learned(self, context: Any) -> Any:
        """A policy that was learned from tables needs their columns, with their types."""
        if self._context is None:
            self._context = _context_columns(self._model)
        if not self._context or _is_nested(context):
            return context
        context = context or {}
        names = in_normal_form([str(name).strip().lower() for name in context], self._model)
        given = dict(zip(names, context.values(), strict=True))
        row = {}
        for name, use in self._context.items():
            if name not in given:
                raise ValueError(f"the model has learned from {name!r}, and every context needs it")
            value = None if is_missing(given[name]) else given[name]
            if use == Use.NUMBERS and isinstance(value, str):
                raise ValueError(f"earlier rounds had numbers in {name!r}, not text")
            if use == Use.NUMBERS and isinstance(value, bool | np.bool_):
                value = int(value)
            is_time = isinstance(value, datetime.date | np.datetime64)
            row[name] = as_text(value) if use == Use.LABEL or is_time else value
        return row


def _is_nested(context: Any) -> bool:
    values = context.values() if isinstance(context, Mapping) else ()
    return isinstance(context, list | tuple) or any(map(_native.is_nested, values))


def _context_columns(model: _native.Model) -> dict[str, Use]:
    if not model.summary(Summary).get("context"):
        return {}
    reader = _native.Model("bandit", ["log=yes"], state=model.to_bytes())
    names = reader.summary(Summary)["context"]  # those that the model is bound to
    return {name.strip().lower(): Use(reader.column_use(name, 1)) for name in names}


class _Evaluation(Learner):
    _kind = "evaluate"


@with_options_of("evaluate")
def evaluate(frame: Any, policy: str | Bandit | None = None, **options: Any) -> Result:
    """Estimate what a policy would have earned on a log, with a 95% `interval`.

    The policy may be a `Bandit`, which is left as it is. With `control`, an arm's name, the
    result has the log's own `lift` over that arm, and the policy may be left out.
    """
    evaluation = _Evaluation(policy=None if isinstance(policy, Bandit) else policy, **options)
    if isinstance(policy, Bandit):
        _native.set_policy(evaluation._model, policy._model)
    return evaluation._run_table(frame, False, new_file=True)
