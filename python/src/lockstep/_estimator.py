"""What turns one of PySpark's estimators into Lockstep's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pyspark.ml import Estimator
from pyspark.ml.param import Param
from pyspark.ml.tree import _TreeEnsembleParams
from pyspark.ml.util import _jvm
from pyspark.ml.wrapper import JavaEstimator, JavaTransformer
from pyspark.sql import DataFrame
from pyspark.sql.utils import is_remote

from lockstep._call_site import call_site
from lockstep._drop_in import HasRanks
from lockstep._errors import raising_lockstep_errors
from lockstep._grid import SharedFitsIterator

M = TypeVar("M", bound=JavaTransformer)
ParamMap = dict[Param[Any], Any]


class OnRanks(HasRanks, JavaEstimator[M]):
    """An estimator that fits on Lockstep's ranks."""

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: Sequence[ParamMap]
    ) -> Iterator[tuple[int, M]]:
        """Fits a model for each map, and loads the rows once."""
        if is_remote():
            return super().fitMultiple(dataset, paramMaps)
        return fit_on_shared_rows(self, dataset, paramMaps)

    def _transfer_params_from_java(self) -> None:
        """Keeps a saved default seed, which PySpark's load replaces with that of this process."""
        super()._transfer_params_from_java()
        if self.hasParam("seed"):
            saved: Any = self._java_obj
            self._setDefault(seed=saved.getDefault(saved.seed()).get())

    def _fit_java(self, dataset: DataFrame) -> Any:
        return fit_in_jvm(self, self._to_java(), dataset)

    def _create_model(self, java_model: Any) -> M:
        return wrap_model(self, super()._create_model, java_model)  # type: ignore[safe-super]


def wrap_model(estimator: JavaEstimator[M], create: Callable[[Any], M], java_model: Any) -> M:
    """Is `create(java_model)`, but leaves an ensemble's trees in the JVM until they are asked for.

    PySpark 4.1 reads a new model's `trees` while it looks for parameters. That makes a Python
    object of each tree, which takes longer than growing the tree on a GPU.
    """
    if is_remote() or not isinstance(estimator, _TreeEnsembleParams):
        return create(java_model)
    model = create(None)
    vars(model)["trees"] = None
    type(model).__init__(model, java_model)
    del vars(model)["trees"]
    return model


def fit_on_shared_rows(
    estimator: JavaEstimator[M], dataset: DataFrame, maps: Sequence[ParamMap]
) -> Iterator[tuple[int, M]]:
    """Is `fitMultiple`, with a scope that the estimator's copies carry to `fit_in_jvm`."""
    scoped: Any = estimator.copy()
    scoped._shared_fits = _jvm().dev.lockstep.internal.ml.python.SharedFits()
    fits = Estimator.fitMultiple(scoped, dataset, maps)
    return SharedFitsIterator(fits, len(maps), scoped._shared_fits)


def fit_in_jvm(estimator: JavaEstimator[M], java_estimator: Any, dataset: DataFrame) -> Any:
    """Returns the Java model from one of Lockstep's Java estimators, which stands for this one."""
    shared_fits = getattr(estimator, "_shared_fits", None)
    context = dataset.sparkSession.sparkContext
    with call_site(context, "fit"), raising_lockstep_errors(also_py4js=True):
        if shared_fits is None:
            return java_estimator.fit(dataset._jdf)
        return shared_fits.fit(java_estimator, dataset._jdf)
