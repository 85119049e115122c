"""What turns one of PySpark's estimators into Lockstep's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import _jvm
from pyspark.ml.wrapper import JavaEstimator, JavaTransformer, JavaWrapper
from pyspark.sql import DataFrame
from pyspark.sql.utils import is_remote

from lockstep._call_site import call_site
from lockstep._grid import GridFits
from lockstep._session import require_lockstep

JAVA_PACKAGE = "dev.lockstep.ml"

M = TypeVar("M", bound=JavaTransformer)
E = TypeVar("E", bound="OnRanks[Any]")
Options = Mapping[str, object] | Sequence[str]


class OnRanks(JavaEstimator[M]):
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

    _shared_fits: Any = None

    def __init__(
        self, *, ranks: int | None = None, options: Options | None = None, **params: Any
    ) -> None:
        """Takes the stock parameters too. `options` is a dict such as {"timeout": "1m"}."""
        super().__init__(**params)
        self.setParams(ranks=ranks, options=options)

    def setParams(
        self: E, *, ranks: int | None = None, options: Options | None = None, **params: Any
    ) -> E:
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

    def setRanks(self: E, value: int) -> E:
        """Sets the number of ranks. The default, 0, is that of any Lockstep job."""
        if TypeConverters.toInt(value) < 0:
            raise ValueError(f"ranks is {value}. Use a positive number, or 0 for the default.")
        return self._set(ranks=value)

    def getRanks(self) -> int:
        return self.getOrDefault(self.ranks) if self.isDefined(self.ranks) else 0

    def setOption(self: E, key: str, value: object) -> E:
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

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: Sequence[dict[Param[Any], Any]]
    ) -> Iterator[tuple[int, M]]:
        """Fits a model for each map, and loads the rows once."""
        if is_remote():
            return super().fitMultiple(dataset, paramMaps)
        estimator = self.copy()
        estimator._shared_fits = _jvm().dev.lockstep.internal.ml.python.SharedFits()
        fits = super(OnRanks, estimator).fitMultiple(dataset, paramMaps)
        return GridFits(fits, len(paramMaps), estimator._shared_fits)

    @staticmethod
    def _new_java_obj(java_class: str, *args: Any) -> Any:
        """PySpark's constructors name their Java class here, and nowhere else."""
        if not is_remote():
            require_lockstep(_jvm())
        return JavaWrapper._new_java_obj(f"{JAVA_PACKAGE}.{java_class.rsplit('.', 1)[1]}", *args)

    def _transfer_params_from_java(self) -> None:
        """Keeps a saved default seed, which PySpark's load replaces with that of this process."""
        super()._transfer_params_from_java()
        if self.hasParam("seed"):
            saved: Any = self._java_obj
            self._setDefault(seed=saved.getDefault(saved.seed()).get())

    def _fit_java(self, dataset: DataFrame) -> Any:
        with call_site(dataset.sparkSession.sparkContext, "fit"):
            return self._fit_in_jvm(dataset)

    def _fit_in_jvm(self, dataset: DataFrame) -> Any:
        if self._shared_fits is None:
            return super()._fit_java(dataset)
        self._transfer_params_to_java()
        return self._shared_fits.fit(self._java_obj, dataset._jdf)


def _pairs(entries: Sequence[str]) -> list[tuple[str, str]]:
    return [(key, value) for key, _, value in (entry.partition("=") for entry in entries)]
