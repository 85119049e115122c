# Written by python/write_stubs.py.
from pyspark.ml import classification as _stock
from pyspark.ml.classification import (
    BinaryLogisticRegressionSummary as BinaryLogisticRegressionSummary,
)
from pyspark.ml.classification import (
    BinaryLogisticRegressionTrainingSummary as BinaryLogisticRegressionTrainingSummary,
)
from pyspark.ml.classification import (
    BinaryRandomForestClassificationSummary as BinaryRandomForestClassificationSummary,
)
from pyspark.ml.classification import (
    BinaryRandomForestClassificationTrainingSummary as BinaryRandomForestClassificationTrainingSummary,
)
from pyspark.ml.classification import ClassificationModel as ClassificationModel
from pyspark.ml.classification import Classifier as Classifier
from pyspark.ml.classification import (
    DecisionTreeClassificationModel as DecisionTreeClassificationModel,
)
from pyspark.ml.classification import FMClassificationModel as FMClassificationModel
from pyspark.ml.classification import FMClassificationSummary as FMClassificationSummary
from pyspark.ml.classification import (
    FMClassificationTrainingSummary as FMClassificationTrainingSummary,
)
from pyspark.ml.classification import FMClassifier as FMClassifier
from pyspark.ml.classification import GBTClassificationModel as GBTClassificationModel
from pyspark.ml.classification import LinearSVCModel as LinearSVCModel
from pyspark.ml.classification import LinearSVCSummary as LinearSVCSummary
from pyspark.ml.classification import LinearSVCTrainingSummary as LinearSVCTrainingSummary
from pyspark.ml.classification import LogisticRegressionModel as LogisticRegressionModel
from pyspark.ml.classification import LogisticRegressionSummary as LogisticRegressionSummary
from pyspark.ml.classification import (
    LogisticRegressionTrainingSummary as LogisticRegressionTrainingSummary,
)
from pyspark.ml.classification import (
    MultilayerPerceptronClassificationModel as MultilayerPerceptronClassificationModel,
)
from pyspark.ml.classification import (
    MultilayerPerceptronClassificationSummary as MultilayerPerceptronClassificationSummary,
)
from pyspark.ml.classification import (
    MultilayerPerceptronClassificationTrainingSummary as MultilayerPerceptronClassificationTrainingSummary,
)
from pyspark.ml.classification import (
    MultilayerPerceptronClassifier as MultilayerPerceptronClassifier,
)
from pyspark.ml.classification import NaiveBayes as NaiveBayes
from pyspark.ml.classification import NaiveBayesModel as NaiveBayesModel
from pyspark.ml.classification import OneVsRest as OneVsRest
from pyspark.ml.classification import OneVsRestModel as OneVsRestModel
from pyspark.ml.classification import OneVsRestModelReader as OneVsRestModelReader
from pyspark.ml.classification import OneVsRestModelWriter as OneVsRestModelWriter
from pyspark.ml.classification import OneVsRestReader as OneVsRestReader
from pyspark.ml.classification import OneVsRestWriter as OneVsRestWriter
from pyspark.ml.classification import (
    ProbabilisticClassificationModel as ProbabilisticClassificationModel,
)
from pyspark.ml.classification import ProbabilisticClassifier as ProbabilisticClassifier
from pyspark.ml.classification import (
    RandomForestClassificationModel as RandomForestClassificationModel,
)
from pyspark.ml.classification import (
    RandomForestClassificationSummary as RandomForestClassificationSummary,
)
from pyspark.ml.classification import (
    RandomForestClassificationTrainingSummary as RandomForestClassificationTrainingSummary,
)
from pyspark.ml.linalg import Matrix, Vector
from typing_extensions import Self

from lockstep._drop_in import Options
from lockstep._estimator import OnRanks

class LinearSVC(OnRanks[_stock.LinearSVCModel], _stock.LinearSVC):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        rawPredictionCol: str = "rawPrediction",
        fitIntercept: bool = True,
        standardization: bool = True,
        threshold: float = 0.0,
        weightCol: str | None = None,
        aggregationDepth: int = 2,
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        rawPredictionCol: str = "rawPrediction",
        fitIntercept: bool = True,
        standardization: bool = True,
        threshold: float = 0.0,
        weightCol: str | None = None,
        aggregationDepth: int = 2,
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setRegParam(self, value: float) -> Self: ...
    def setTol(self, value: float) -> Self: ...
    def setFitIntercept(self, value: bool) -> Self: ...
    def setStandardization(self, value: bool) -> Self: ...
    def setThreshold(self, value: float) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setAggregationDepth(self, value: int) -> Self: ...
    def setMaxBlockSizeInMB(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class LogisticRegression(OnRanks[_stock.LogisticRegressionModel], _stock.LogisticRegression):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        maxIter: int = 100,
        regParam: float = 0.0,
        elasticNetParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        threshold: float = 0.5,
        thresholds: list[float] | None = None,
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        standardization: bool = True,
        weightCol: str | None = None,
        aggregationDepth: int = 2,
        family: str = "auto",
        lowerBoundsOnCoefficients: Matrix | None = None,
        upperBoundsOnCoefficients: Matrix | None = None,
        lowerBoundsOnIntercepts: Vector | None = None,
        upperBoundsOnIntercepts: Vector | None = None,
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        maxIter: int = 100,
        regParam: float = 0.0,
        elasticNetParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        threshold: float = 0.5,
        thresholds: list[float] | None = None,
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        standardization: bool = True,
        weightCol: str | None = None,
        aggregationDepth: int = 2,
        family: str = "auto",
        lowerBoundsOnCoefficients: Matrix | None = None,
        upperBoundsOnCoefficients: Matrix | None = None,
        lowerBoundsOnIntercepts: Vector | None = None,
        upperBoundsOnIntercepts: Vector | None = None,
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setFamily(self, value: str) -> Self: ...
    def setLowerBoundsOnCoefficients(self, value: Matrix) -> Self: ...
    def setUpperBoundsOnCoefficients(self, value: Matrix) -> Self: ...
    def setLowerBoundsOnIntercepts(self, value: Vector) -> Self: ...
    def setUpperBoundsOnIntercepts(self, value: Vector) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setRegParam(self, value: float) -> Self: ...
    def setTol(self, value: float) -> Self: ...
    def setElasticNetParam(self, value: float) -> Self: ...
    def setFitIntercept(self, value: bool) -> Self: ...
    def setStandardization(self, value: bool) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setAggregationDepth(self, value: int) -> Self: ...
    def setMaxBlockSizeInMB(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class DecisionTreeClassifier(
    OnRanks[_stock.DecisionTreeClassificationModel], _stock.DecisionTreeClassifier
):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        impurity: str = "gini",
        seed: int | None = None,
        weightCol: str | None = None,
        leafCol: str = "",
        minWeightFractionPerNode: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        impurity: str = "gini",
        seed: int | None = None,
        weightCol: str | None = None,
        leafCol: str = "",
        minWeightFractionPerNode: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setMaxDepth(self, value: int) -> Self: ...
    def setMaxBins(self, value: int) -> Self: ...
    def setMinInstancesPerNode(self, value: int) -> Self: ...
    def setMinWeightFractionPerNode(self, value: float) -> Self: ...
    def setMinInfoGain(self, value: float) -> Self: ...
    def setMaxMemoryInMB(self, value: int) -> Self: ...
    def setCacheNodeIds(self, value: bool) -> Self: ...
    def setImpurity(self, value: str) -> Self: ...
    def setCheckpointInterval(self, value: int) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class RandomForestClassifier(
    OnRanks[_stock.RandomForestClassificationModel], _stock.RandomForestClassifier
):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        impurity: str = "gini",
        numTrees: int = 20,
        featureSubsetStrategy: str = "auto",
        seed: int | None = None,
        subsamplingRate: float = 1.0,
        leafCol: str = "",
        minWeightFractionPerNode: float = 0.0,
        weightCol: str | None = None,
        bootstrap: bool | None = True,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        impurity: str = "gini",
        numTrees: int = 20,
        featureSubsetStrategy: str = "auto",
        seed: int | None = None,
        subsamplingRate: float = 1.0,
        leafCol: str = "",
        minWeightFractionPerNode: float = 0.0,
        weightCol: str | None = None,
        bootstrap: bool | None = True,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setMaxDepth(self, value: int) -> Self: ...
    def setMaxBins(self, value: int) -> Self: ...
    def setMinInstancesPerNode(self, value: int) -> Self: ...
    def setMinInfoGain(self, value: float) -> Self: ...
    def setMaxMemoryInMB(self, value: int) -> Self: ...
    def setCacheNodeIds(self, value: bool) -> Self: ...
    def setImpurity(self, value: str) -> Self: ...
    def setNumTrees(self, value: int) -> Self: ...
    def setBootstrap(self, value: bool) -> Self: ...
    def setSubsamplingRate(self, value: float) -> Self: ...
    def setFeatureSubsetStrategy(self, value: str) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setCheckpointInterval(self, value: int) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setMinWeightFractionPerNode(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class GBTClassifier(OnRanks[_stock.GBTClassificationModel], _stock.GBTClassifier):
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        lossType: str = "logistic",
        maxIter: int = 20,
        stepSize: float = 0.1,
        seed: int | None = None,
        subsamplingRate: float = 1.0,
        impurity: str = "variance",
        featureSubsetStrategy: str = "all",
        validationTol: float = 0.01,
        validationIndicatorCol: str | None = None,
        leafCol: str = "",
        minWeightFractionPerNode: float = 0.0,
        weightCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        lossType: str = "logistic",
        maxIter: int = 20,
        stepSize: float = 0.1,
        seed: int | None = None,
        subsamplingRate: float = 1.0,
        impurity: str = "variance",
        featureSubsetStrategy: str = "all",
        validationTol: float = 0.01,
        validationIndicatorCol: str | None = None,
        leafCol: str = "",
        minWeightFractionPerNode: float = 0.0,
        weightCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setMaxDepth(self, value: int) -> Self: ...
    def setMaxBins(self, value: int) -> Self: ...
    def setMinInstancesPerNode(self, value: int) -> Self: ...
    def setMinInfoGain(self, value: float) -> Self: ...
    def setMaxMemoryInMB(self, value: int) -> Self: ...
    def setCacheNodeIds(self, value: bool) -> Self: ...
    def setImpurity(self, value: str) -> Self: ...
    def setLossType(self, value: str) -> Self: ...
    def setSubsamplingRate(self, value: float) -> Self: ...
    def setFeatureSubsetStrategy(self, value: str) -> Self: ...
    def setValidationIndicatorCol(self, value: str) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setCheckpointInterval(self, value: int) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setStepSize(self, value: int) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setMinWeightFractionPerNode(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...
