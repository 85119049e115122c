"""Completes a module of drop-ins with the rest of PySpark's module of that name."""

from types import ModuleType
from typing import Any


def add_stock_names(namespace: dict[str, Any], stock: ModuleType) -> None:
    """Adds every name that is missing, since programs also import those outside `__all__`."""
    for name, value in vars(stock).items():
        namespace.setdefault(name, value)
