"""Rules compared over many seeds, in built-in scenarios."""

from typing import Any

from . import _native
from ._options import format_options, with_options_of
from ._results import Result, Summary


@with_options_of("simulate")
def simulate(scenario: str | None = None, **options: Any) -> Result:
    """Run each rule many times in a scenario, and set its mean regret beside its bound.

    `results` has the last round's figures by rule, and `frame` is a dict of columns with those
    figures over time. With list=True and no scenario, `scenarios` names them all.
    """
    model = _native.Model("simulate", format_options("simulate", options))
    if (model.option("list") == "yes") == (scenario is not None):
        raise TypeError("simulate takes one scenario, or list=True alone to name them")
    curves = None if scenario is None else dict(_native.simulate(model, scenario))
    return Result(model.summary(Summary), frame=curves, trace=None)
