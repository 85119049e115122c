"""PySpark's validators, without the work that they repeat for each point of a grid."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Params
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, TrainValidationSplitModel
from pyspark.ml.util import MLReader, MLWriter
from pyspark.sql import DataFrame
from pyspark.sql.functions import rand

from lockstep._call_site import call_site
from lockstep._drop_in import stock_class
from lockstep._jvm_grid import JvmGrid
from lockstep._stages import SharedHead, Stages

M = TypeVar("M", bound=Model)
V = TypeVar("V")


class Validator(Estimator[M]):
    """A drop-in for a validator. It adds no parameter, so it saves as PySpark's class."""

    def _fit(self, dataset: DataFrame) -> M:
        model: M = tune(self, dataset, stock_class(type(self))._fit)
        return model

    def write(self) -> MLWriter:
        writer: MLWriter = _as(stock_class(type(self)), self).write()
        return writer

    @classmethod
    def read(cls) -> Any:
        return _Reader(cls, super().read())  # type: ignore[misc]


def tune(validator: Any, dataset: DataFrame, stock_fit: Callable[[Any, DataFrame], Any]) -> Any:
    """Fits a validator in the fastest way that its estimator and its evaluator allow."""
    estimator, maps = validator.getEstimator(), validator.getEstimatorParamMaps()
    stages = Stages.of(estimator, maps)
    grid = JvmGrid.of(validator, stages, dataset.sparkSession)
    if grid is not None:
        with call_site(dataset.sparkSession.sparkContext, "fit"):
            return _fit_with(grid, validator, dataset)
    if not stages.is_pipeline:
        return stock_fit(validator, dataset)
    sharing = Params.copy(validator)._set(estimator=SharedHead(estimator, stages))
    return stock_fit(sharing, dataset)._set(estimator=estimator)


def _fit_with(grid: JvmGrid, validator: Any, dataset: DataFrame) -> Any:
    has_folds = isinstance(validator, CrossValidator)
    metrics, models = [], []
    for split in validator._kFold(dataset) if has_folds else [_split(validator, dataset)]:
        with ExitStack() as stack:
            if grid.head:  # The JVM decides for itself what to cache, but knows nothing of these.
                for part in split:
                    stack.callback(part.cache().unpersist)
            scores, fitted = grid.score(*split)
        metrics.append(scores)
        models.append(fitted)

    means = np.mean(metrics, axis=0)
    best = np.argmax(means) if validator.getEvaluator().isLargerBetter() else np.argmin(means)
    model = validator.getEstimator().fit(dataset, validator.getEstimatorParamMaps()[best])
    kept: Any = (models if has_folds else models[0]) if validator.getCollectSubModels() else None
    return validator._copyValues(
        CrossValidatorModel(model, list(means), kept, list(np.std(metrics, axis=0)))
        if has_folds
        else TrainValidationSplitModel(model, metrics[0], kept)
    )


def _split(validator: Any, dataset: DataFrame) -> tuple[DataFrame, DataFrame]:
    """Returns the rows of PySpark's `TrainValidationSplit`, which has no method for that."""
    column = f"{validator.uid}_rand"
    drawn = dataset.select("*", rand(validator.getSeed()).alias(column))
    is_held_out = drawn[column] >= validator.getTrainRatio()
    return drawn.filter(~is_held_out), drawn.filter(is_held_out)


class _Reader(MLReader[Any]):
    """Gives a drop-in, where PySpark's readers of validators always make PySpark's class."""

    def __init__(self, ours: type, stock: MLReader[Any]) -> None:
        super().__init__()
        self._ours = ours
        self._stock = stock

    def load(self, path: str) -> Any:
        return _as(self._ours, self._stock.session(self.sparkSession).load(path))


def _as(kind: type[V], validator: Any) -> V:
    other: V = copy.copy(validator)
    other.__class__ = kind
    return other
