"""Has the JVM fit and score a validator's grid."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

from pyspark.ml import Estimator, Model, Pipeline, PipelineModel
from pyspark.ml.util import _jvm
from pyspark.ml.wrapper import JavaEstimator, JavaParams, JavaWrapper
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.utils import is_remote

from lockstep._acceleration import counterpart, is_replaced
from lockstep._drop_in import JavaDropIn
from lockstep._errors import raising_lockstep_errors
from lockstep._estimator import ParamMap
from lockstep._stages import Stages, only_wraps_java


class JvmGrid:
    """A grid whose stages are in the JVM, but for `head`: the untouched ones that need Python."""

    @staticmethod
    def of(validator: Any, stages: Stages, session: SparkSession) -> JvmGrid | None:
        """Returns None if the grid needs Python, or has no estimator of Lockstep's."""
        evaluator, maps = validator.getEvaluator(), validator.getEstimatorParamMaps()
        if is_remote() or not maps or not only_wraps_java(evaluator):
            return None
        start = len(stages.all) - len(list(takewhile(only_wraps_java, reversed(stages.all))))
        has_ours = any(
            isinstance(stage, JavaDropIn) or is_replaced(stage, session)
            for stage in stages.all[start:]
            if isinstance(stage, JavaEstimator)
        )
        if not has_ours or start > stages.untouched:
            return None
        return JvmGrid(validator, stages, start, session)

    def __init__(self, validator: Any, stages: Stages, start: int, session: SparkSession) -> None:
        self.head = stages.all[:start]
        self._tail = stages.all[start:]
        self._is_pipeline = stages.is_pipeline
        self._maps = validator.getEstimatorParamMaps()
        java_stages = [_java_copy(stage, session) for stage in self._tail]
        self._fits = _jvm().dev.lockstep.internal.ml.python.GridFits(
            _java_pipeline(java_stages) if self._is_pipeline else java_stages[0],
            [self._java_map(pairs) for pairs in self._maps],
            _java_copy(validator.getEvaluator(), session),
            validator.getParallelism(),
            validator.getCollectSubModels(),
        )

    def score(self, training: DataFrame, validation: DataFrame) -> tuple[list[float], list[Model]]:
        """Returns a metric for each map, and its model if the validator collects those."""
        head = Pipeline(stages=self.head).fit(training)
        with raising_lockstep_errors(also_py4js=True):
            metrics = self._fits.metrics(
                *(head.transform(df)._jdf for df in (training, validation))
            )
        models = [
            self._python_model(head, java, pairs)
            for java, pairs in zip(self._fits.models(), self._maps, strict=False)
        ]
        return list(metrics), models

    def _java_map(self, pairs: ParamMap) -> Any:
        java = JavaParams._empty_java_param_map()
        for stage in self._tail:
            for param in filter(pairs.__contains__, stage.params):
                value = stage.getParam(param.name).typeConverter(pairs[param])
                java.put([stage._make_java_param_pair(param, value)])
        return java

    def _python_model(self, head: PipelineModel, java: Any, pairs: ParamMap) -> Model:
        fitted = java.stages() if self._is_pipeline else [java]
        stages = [_wrapped(s.copy(pairs), m) for s, m in zip(self._tail, fitted, strict=True)]
        model: Model = PipelineModel([*head.stages, *stages]) if self._is_pipeline else stages[0]
        return model


def _wrapped(stage: Any, java_model: Any) -> Any:
    if not isinstance(stage, Estimator):
        return stage
    # A copy, since the models of a grid share stages, and PySpark sets parameters on what it wraps.
    own = java_model.copy(JavaParams._empty_java_param_map())
    return stage._copyValues(stage._create_model(own))  # type: ignore[attr-defined]


def _java_copy(stage: JavaParams, session: SparkSession) -> Any:
    if is_replaced(stage, session):
        return counterpart(stage)
    return stage._to_java().copy(stage._empty_java_param_map())


def _java_pipeline(stages: list[Any]) -> Any:
    array = JavaWrapper._new_java_array(stages, _jvm().org.apache.spark.ml.PipelineStage)
    return _jvm().org.apache.spark.ml.Pipeline().setStages(array)
