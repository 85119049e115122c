# Written by python/write_stubs.py.
from pyspark.ml import evaluation as _stock
from pyspark.ml._typing import ClusteringEvaluatorDistanceMeasureType, ClusteringEvaluatorMetricType
from pyspark.ml.evaluation import Evaluator as Evaluator
from pyspark.ml.evaluation import JavaEvaluator as JavaEvaluator
from pyspark.ml.evaluation import (
    MultilabelClassificationEvaluator as MultilabelClassificationEvaluator,
)
from pyspark.ml.evaluation import RankingEvaluator as RankingEvaluator
from typing_extensions import Self

from lockstep._drop_in import HasRanks, JavaDropIn, Options

class BinaryClassificationEvaluator(JavaDropIn, _stock.BinaryClassificationEvaluator): ...
class RegressionEvaluator(JavaDropIn, _stock.RegressionEvaluator): ...
class MulticlassClassificationEvaluator(JavaDropIn, _stock.MulticlassClassificationEvaluator): ...

class ClusteringEvaluator(HasRanks, _stock.ClusteringEvaluator):
    def __init__(
        self,
        *,
        predictionCol: str = "prediction",
        featuresCol: str = "features",
        metricName: ClusteringEvaluatorMetricType = "silhouette",
        distanceMeasure: str = "squaredEuclidean",
        weightCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        predictionCol: str = "prediction",
        featuresCol: str = "features",
        metricName: ClusteringEvaluatorMetricType = "silhouette",
        distanceMeasure: str = "squaredEuclidean",
        weightCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setMetricName(self, value: ClusteringEvaluatorMetricType) -> Self: ...
    def setDistanceMeasure(self, value: ClusteringEvaluatorDistanceMeasureType) -> Self: ...
    def setFeaturesCol(self, value: str) -> Self: ...
    def setPredictionCol(self, value: str) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...
