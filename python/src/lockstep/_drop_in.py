"""What the drop-ins that wrap a class of `dev.lockstep.ml` have in common."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import _jvm
from pyspark.ml.wrapper import JavaParams, JavaWrapper
from pyspark.sql.utils import is_remote

from lockstep._errors import raising_lockstep_errors
from lockstep._session import require_lockstep

JAVA_PACKAGE = "dev.lockstep.ml"

R = TypeVar("R", bound="HasRanks")
C = TypeVar("C", bound=type)
Options = Mapping[str, object] | Sequence[str]


class JavaDropIn(JavaParams):
    """Wraps Lockstep's Java class in place of Spark's."""

    @staticmethod
    def _new_java_obj(java_class: str, *args: Any) -> Any:
        """PySpark's constructors name their Java class here, and nowhere else."""
        if not is_remote():
            require_lockstep(_jvm())
        return JavaWrapper._new_java_obj(f"{JAVA_PACKAGE}.{java_class.rsplit('.', 1)[1]}", *args)


class HasRanks(JavaDropIn):
    """Adds the parameters `ranks` and `options`, which models do not keep."""

    ranks: Param[int] = Param(
        Params._dummy(),
        "ranks",
        "the number of ranks; 0 takes one for each executor GPU, or each executor",
        typeConverter=TypeConverters.toInt,
    )
    options: Param[list[str]] = Param(
        Params._dummy(),
        "options",
        "Lockstep's options, each as key=value",
        typeConverter=TypeConverters.toListString,
    )

    def __init__(
        self, *, ranks: int | None = None, options: Options | None = None, **params: Any
    ) -> None:
        """Takes the stock parameters too. `options` is a dict such as {"timeout": "1m"}."""
        super().__init__(**params)
        self.setParams(ranks=ranks, options=options)

    def setParams(
        self: R, *, ranks: int | None = None, options: Options | None = None, **params: Any
    ) -> R:
        """Sets any of the parameters that the constructor takes."""
        super().setParams(**params)  # type: ignore[misc]
        if ranks is not None:
            self.setRanks(ranks)
        if options is not None:
            # Cleared, since Connect cannot send an empty list.
            self.clear(self.options)
            pairs = options.items() if isinstance(options, Mapping) else _pairs(options)
            for key, value in pairs:
                self.setOption(key, value)
        return self

    def setRanks(self: R, value: int) -> R:
        """Sets the number of ranks. The default, 0, is that of any Lockstep job."""
        if TypeConverters.toInt(value) < 0:
            raise ValueError(f"ranks is {value}. Use a positive number, or 0 for the default.")
        return self._set(ranks=value)

    def getRanks(self) -> int:
        return self.getOrDefault(self.ranks) if self.isDefined(self.ranks) else 0

    def setOption(self: R, key: str, value: object) -> R:
        """Sets one option. Its default is the Spark setting `spark.lockstep.<key>`."""
        if not is_remote():
            # For the check, so that the error comes from the line that has the mistake.
            self._java_obj.copy(self._empty_java_param_map()).setOption(key, str(value))  # type: ignore[union-attr]
        options = {**self.getOptions(), key: value}
        return self._set(options=[f"{name}={text}" for name, text in options.items()])

    def getOptions(self) -> dict[str, str]:
        """Returns the options that were set here."""
        entries = self.getOrDefault(self.options) if self.isDefined(self.options) else []
        return dict(_pairs(entries))

    def _evaluate(self, dataset: Any) -> Any:
        """Only an evaluator has this method."""
        with raising_lockstep_errors(also_py4js=True):
            return super()._evaluate(dataset)  # type: ignore[misc]


def stock_class(ours: type) -> Any:
    """Returns the class of PySpark's that a drop-in, or a subclass of one, stands for."""
    names = {base.__name__ for base in ours.__mro__ if base.__module__ == JAVA_PACKAGE}
    return next(
        base
        for base in ours.__mro__
        if base.__module__.startswith("pyspark.") and base.__name__ in names
    )


def with_stock_signatures(ours: C) -> C:
    """Shows PySpark's keywords in a subclass of `HasRanks`, for `help` and for notebooks."""
    for name in ("__init__", "setParams"):
        setattr(ours, name, _with_keywords(ours, name))
    return ours


def _with_keywords(ours: type, name: str) -> Any:
    def method(self: Any, **params: Any) -> Any:
        return getattr(super(ours, self), name)(**params)

    stock = getattr(ours.__bases__[-1], name)
    _, *added = inspect.signature(getattr(HasRanks, name)).parameters.values()
    parameters = [*inspect.signature(stock).parameters.values(), *added]
    method.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    method.__name__, method.__qualname__ = name, f"{ours.__name__}.{name}"
    method.__doc__ = stock.__doc__
    return method


def _pairs(entries: Sequence[str]) -> list[tuple[str, str]]:
    return [(key, value) for key, _, value in (entry.partition("=") for entry in entries)]
