"""Online convex optimisation with a certificate of regret.

Keywords and their values are the command's long options, and results carry its JSON keys.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._loading import load
from ._native import VERSION
from ._results import BregmanWarning, Result, Summary
from .bandits import Bandit, Decision, Slate, evaluate
from .descent import Map, Minimum, MirrorDescent, Set, box, minimize
from .experts import Combiner, Portfolio, combine, portfolio
from .simulator import simulate

if TYPE_CHECKING:
    from . import dask as dask
    from .client import Client, RefusedError
    from .estimators import OnlineClassifier, OnlineRegressor, merge

__version__ = VERSION
__all__ = [
    "Bandit",
    "BregmanWarning",
    "Client",
    "Combiner",
    "Decision",
    "Map",
    "Minimum",
    "MirrorDescent",
    "OnlineClassifier",
    "OnlineRegressor",
    "Portfolio",
    "RefusedError",
    "Result",
    "Set",
    "Slate",
    "Summary",
    "box",
    "combine",
    "evaluate",
    "load",
    "merge",
    "minimize",
    "portfolio",
    "simulate",
]


def __getattr__(name: str) -> Any:
    """scikit-learn and Dask take a second to import. They, and HTTP, wait until needed."""
    if name == "dask":
        return importlib.import_module(".dask", __name__)
    if name in __all__:
        module = ".client" if name in ("Client", "RefusedError") else ".estimators"
        globals()[name] = getattr(importlib.import_module(module, __name__), name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
