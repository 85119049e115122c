"""Makes `lockstep.ml` a mirror of `pyspark.ml`."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from lockstep._drop_in import JAVA_PACKAGE

_PACKAGE = "lockstep.ml"


def add_stock_names(namespace: dict[str, Any], stock: ModuleType) -> None:
    """Adds every name that is missing, since programs also import those outside `__all__`."""
    for name, value in vars(stock).items():
        namespace.setdefault(name, value)


def complete_package(drop_ins: Sequence[type]) -> None:
    """Gives `lockstep.ml` the names and the modules of PySpark's that it lacks."""
    package, stock = sys.modules[_PACKAGE], import_module(_stock_name(_PACKAGE))
    vars(package)["__all__"] = [*stock.__all__, *(ours.__name__ for ours in drop_ins)]
    add_stock_names(vars(package), stock)
    sys.meta_path.insert(0, _StockModules())

    # PySpark takes a class's module for its Java package. The alias serves where a user's own
    # package named dev hides ours.
    for ours in drop_ins:
        ours.__module__ = JAVA_PACKAGE
    sys.modules.setdefault(JAVA_PACKAGE, package)


class _StockModules(MetaPathFinder, Loader):
    """Answers an import from `lockstep.ml` with PySpark's own module.

    A function that uses such a module is pickled with PySpark's name, and so runs on a worker
    without Lockstep. The modules that have drop-ins were imported before this was installed.
    """

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        if not fullname.startswith(f"{_PACKAGE}.") or fullname in sys.modules:
            return None
        return ModuleSpec(fullname, self) if find_spec(_stock_name(fullname)) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_stock_name(module.__name__))


def _stock_name(name: str) -> str:
    return name.replace("lockstep", "pyspark", 1)
