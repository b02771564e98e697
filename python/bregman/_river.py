"""What river asks of an estimator, without importing river."""

import copy
import importlib.abc
import importlib.machinery
import importlib.util
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeVar

Self = TypeVar("Self", bound="RiverEstimator")
BASES = "river.base"


class RiverEstimator:
    """For a class that has scikit-learn's `get_params`."""

    _supervised = True
    _is_stochastic = False

    def _get_params(self) -> dict[str, Any]:
        return self.get_params(deep=False)  # type: ignore[attr-defined,no-any-return]

    def clone(
        self: Self, new_params: Mapping[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """A twin with these parameters changed. Only `include_attributes` keeps what is learned."""
        twin = copy.deepcopy(self) if include_attributes else type(self)()
        for name, value in (self._get_params() | dict(new_params or {})).items():
            if name not in self._get_params():
                raise TypeError(f"{type(self).__name__} has no parameter {name!r}")
            setattr(twin, name, copy.deepcopy(value))
        return twin

    def mutate(self, new_attrs: Mapping[str, Any]) -> None:
        """river's way to change a model that is learning. No parameter allows that."""
        if new_attrs:
            raise ValueError(f"{min(new_attrs)!r} is not mutable: use clone, and learn afresh")

    @property
    def _mutable_attributes(self) -> set[str]:
        return set()

    @property
    def _tags(self) -> set[str]:
        return set()

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {}

    def _unit_test_skips(self) -> set[str]:
        return set()

    @property
    def _raw_memory_usage(self) -> int:
        """Python cannot see the library's memory, so this is the size of the saved state."""
        return len(pickle.dumps(self))

    @property
    def _memory_usage(self) -> str:
        return f"{self._raw_memory_usage / 1024:.2f} KiB"

    def __dir__(self) -> list[str]:
        """scikit-learn evaluates each property that is listed, and those two copy the model."""
        return [name for name in super().__dir__() if not name.endswith("_memory_usage")]

    def __ror__(self, step: Any) -> Any:
        """A function or a list before | is a step of river's too."""
        return importlib.import_module("river.compose").Pipeline(step, self)


class _Registrar(importlib.abc.MetaPathFinder):
    """Registers classes with river's, as soon as anyone has imported those."""

    def __init__(self, roles: Mapping[str, type]) -> None:
        self.roles = roles

    def register(self, bases: ModuleType) -> None:
        for role, estimator in self.roles.items():
            getattr(bases, role).register(estimator)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == BASES else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                self.register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec


def register_with_river(**roles: type) -> None:
    """Its metrics ask whether a model is an instance of its Classifier or its Regressor."""
    if BASES in sys.modules:
        _Registrar(roles).register(importlib.import_module(BASES))
    elif importlib.util.find_spec("river"):
        sys.meta_path.insert(0, _Registrar(roles))
