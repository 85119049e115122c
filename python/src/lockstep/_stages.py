"""Finds the stages of a Pipeline that are the same for every point of a grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.ml import Estimator, Pipeline, PipelineModel
from pyspark.ml.evaluation import JavaEvaluator
from pyspark.ml.wrapper import JavaEstimator, JavaTransformer
from pyspark.sql import DataFrame

from lockstep._drop_in import JAVA_PACKAGE
from lockstep._estimator import ParamMap


def only_wraps_java(stage: object) -> bool:
    """Returns whether its Java object does all that it does. A user's subclass may do more."""
    module = type(stage).__module__
    is_known = module == JAVA_PACKAGE or module.startswith("pyspark.ml.")
    return is_known and isinstance(stage, JavaEstimator | JavaTransformer | JavaEvaluator)


@dataclass(frozen=True)
class Stages:
    """A validator's estimator as a list of stages, of which the grid leaves some first ones alone.

    Anything but a plain Pipeline with an estimator, and whose list the grid keeps, is one stage.
    """

    all: list[Any]
    untouched: int
    is_pipeline: bool

    @staticmethod
    def of(estimator: Estimator[Any], maps: Sequence[ParamMap]) -> Stages:
        owners = {param.parent for pairs in maps for param in pairs}
        is_plain = type(estimator) is Pipeline and estimator.uid not in owners
        stages = estimator.getStages() if isinstance(estimator, Pipeline) and is_plain else []
        if not any(isinstance(stage, Estimator) for stage in stages):
            return Stages([estimator], 0, is_pipeline=False)
        # Such a parameter may belong to something that a stage holds, as OneVsRest does.
        has_nested = not owners <= {getattr(stage, "uid", None) for stage in stages}
        touched = (
            place
            for place, stage in enumerate(stages)
            if getattr(stage, "uid", None) in owners or (has_nested and not only_wraps_java(stage))
        )
        return Stages(stages, next(touched, len(stages)), is_pipeline=True)

    @property
    def last_estimator(self) -> int:
        return max(place for place, stage in enumerate(self.all) if isinstance(stage, Estimator))


class SharedHead(Estimator[PipelineModel]):
    """Stands for a Pipeline in PySpark's own validators, and fits its first stages once a fold."""

    def __init__(self, pipeline: Pipeline, stages: Stages) -> None:
        super().__init__()
        self._pipeline = pipeline
        self._stages = stages

    def fit(self, dataset: DataFrame, params: Any = None) -> Any:
        return self._pipeline.fit(dataset, params)

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        return self._pipeline.fit(dataset)

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: Sequence[ParamMap]
    ) -> Iterator[tuple[int, PipelineModel]]:
        stages, last = self._stages.all, self._stages.last_estimator
        first = min(self._stages.untouched, last)
        head = Pipeline(stages=stages[:first]).fit(dataset)
        # A lone estimator's own fitMultiple can load the rows once.
        varied = stages[last] if first == last else Pipeline(stages=stages[first : last + 1])

        def whole(fit: tuple[int, Any]) -> tuple[int, PipelineModel]:
            index, model = fit
            middle = [model] if first == last else model.stages
            tail = [stage.copy(paramMaps[index]) for stage in stages[last + 1 :]]
            return index, PipelineModel([*head.stages, *middle, *tail])

        # Not a generator, since several threads take fits at once.
        return map(whole, varied.fitMultiple(head.transform(dataset), paramMaps))
