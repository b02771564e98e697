"""Saved files, whichever kind of learner wrote them."""

from typing import Any

from . import _native
from ._learner import Learner, Path
from ._options import format_options
from .bandits import Bandit
from .descent import Map, MirrorDescent, Set
from .experts import Combiner, Portfolio

LEARNERS: dict[str, type[Learner]] = {
    learner._kind: learner for learner in (MirrorDescent, Combiner, Portfolio, Bandit)
}


def load(path: Path, **options: Any) -> Any:
    """Read what `save` or the command's --save wrote, as a learner of the right class.

    An option that contradicts the file is an error. A file holds no code, so own parts must be
    given again: `map`, `set`, `step` or `loss`. If the losses of a `MirrorDescent` were functions,
    `past` is the list of its rounds so far.
    """
    own = {
        name for name, value in options.items() if callable(value) or isinstance(value, Map | Set)
    }
    if own - {"loss"} or "past" in options:
        descent = MirrorDescent.__new__(MirrorDescent)
        past = options.pop("past", None)
        descent._open(options, path, past)
        return descent
    if own:
        combiner = Combiner.__new__(Combiner)
        combiner._open(options, path)
        return combiner
    model = _native.Model(None, format_options(None, options), path=path)
    if model.kind != "learn":
        return LEARNERS[model.kind]._around(model)

    from ._linear import CLASS_LOSSES, LinearModel  # scikit-learn is slow to import
    from .estimators import OnlineClassifier, OnlineRegressor

    linear = LinearModel._around(model)
    if linear.loss is None:
        raise ValueError("the model has learned nothing yet: give it labelled rows first")
    return (OnlineClassifier if linear.loss in CLASS_LOSSES else OnlineRegressor)._around(linear)
