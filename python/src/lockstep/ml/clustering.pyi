# Written by python/write_stubs.py.
from pyspark.ml import clustering as _stock
from pyspark.ml.clustering import LDA as LDA
from pyspark.ml.clustering import BisectingKMeans as BisectingKMeans
from pyspark.ml.clustering import BisectingKMeansModel as BisectingKMeansModel
from pyspark.ml.clustering import BisectingKMeansSummary as BisectingKMeansSummary
from pyspark.ml.clustering import ClusteringSummary as ClusteringSummary
from pyspark.ml.clustering import DistributedLDAModel as DistributedLDAModel
from pyspark.ml.clustering import GaussianMixtureModel as GaussianMixtureModel
from pyspark.ml.clustering import GaussianMixtureSummary as GaussianMixtureSummary
from pyspark.ml.clustering import KMeansModel as KMeansModel
from pyspark.ml.clustering import KMeansSummary as KMeansSummary
from pyspark.ml.clustering import LDAModel as LDAModel
from pyspark.ml.clustering import LocalLDAModel as LocalLDAModel
from pyspark.ml.clustering import PowerIterationClustering as PowerIterationClustering
from typing_extensions import Self

from lockstep._drop_in import Options
from lockstep._estimator import OnRanks

class GaussianMixture(OnRanks[_stock.GaussianMixtureModel], _stock.GaussianMixture):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        k: int = 2,
        probabilityCol: str = "probability",
        tol: float = 0.01,
        maxIter: int = 100,
        seed: int | None = None,
        aggregationDepth: int = 2,
        weightCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        k: int = 2,
        probabilityCol: str = "probability",
        tol: float = 0.01,
        maxIter: int = 100,
        seed: int | None = None,
        aggregationDepth: int = 2,
        weightCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setK(self, value: int) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setFeaturesCol(self, value: str) -> Self: ...
    def setPredictionCol(self, value: str) -> Self: ...
    def setProbabilityCol(self, value: str) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setTol(self, value: float) -> Self: ...
    def setAggregationDepth(self, value: int) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class KMeans(OnRanks[_stock.KMeansModel], _stock.KMeans):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        k: int = 2,
        initMode: str = "k-means||",
        initSteps: int = 2,
        tol: float = 0.0001,
        maxIter: int = 20,
        seed: int | None = None,
        distanceMeasure: str = "euclidean",
        weightCol: str | None = None,
        solver: str = "auto",
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        k: int = 2,
        initMode: str = "k-means||",
        initSteps: int = 2,
        tol: float = 0.0001,
        maxIter: int = 20,
        seed: int | None = None,
        distanceMeasure: str = "euclidean",
        weightCol: str | None = None,
        solver: str = "auto",
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setK(self, value: int) -> Self: ...
    def setInitMode(self, value: str) -> Self: ...
    def setInitSteps(self, value: int) -> Self: ...
    def setDistanceMeasure(self, value: str) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setFeaturesCol(self, value: str) -> Self: ...
    def setPredictionCol(self, value: str) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setTol(self, value: float) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setSolver(self, value: str) -> Self: ...
    def setMaxBlockSizeInMB(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...
