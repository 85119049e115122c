"""Makes the modules of drop-ins look as PySpark expects."""

import sys
from types import ModuleType
from typing import Any

from lockstep._estimator import JAVA_PACKAGE


def add_stock_names(namespace: dict[str, Any], stock: ModuleType) -> None:
    """Adds every name that is missing, since programs also import those outside `__all__`."""
    for name, value in vars(stock).items():
        namespace.setdefault(name, value)


def use_java_names(package: str) -> None:
    """Gives a package's classes their Java package as their module, since PySpark equates the two.

    The alias serves where a user's own package named dev hides ours.
    """
    module = sys.modules[package]
    for name in module.__all__:
        getattr(module, name).__module__ = JAVA_PACKAGE
    sys.modules.setdefault(JAVA_PACKAGE, module)
