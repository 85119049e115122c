# Written by python/write_stubs.py.
from pyspark.ml import regression as _stock
from pyspark.ml.regression import AFTSurvivalRegression as AFTSurvivalRegression
from pyspark.ml.regression import AFTSurvivalRegressionModel as AFTSurvivalRegressionModel
from pyspark.ml.regression import DecisionTreeRegressionModel as DecisionTreeRegressionModel
from pyspark.ml.regression import FMRegressionModel as FMRegressionModel
from pyspark.ml.regression import FMRegressor as FMRegressor
from pyspark.ml.regression import GBTRegressionModel as GBTRegressionModel
from pyspark.ml.regression import (
    GeneralizedLinearRegressionModel as GeneralizedLinearRegressionModel,
)
from pyspark.ml.regression import (
    GeneralizedLinearRegressionSummary as GeneralizedLinearRegressionSummary,
)
from pyspark.ml.regression import (
    GeneralizedLinearRegressionTrainingSummary as GeneralizedLinearRegressionTrainingSummary,
)
from pyspark.ml.regression import IsotonicRegression as IsotonicRegression
from pyspark.ml.regression import IsotonicRegressionModel as IsotonicRegressionModel
from pyspark.ml.regression import LinearRegressionModel as LinearRegressionModel
from pyspark.ml.regression import LinearRegressionSummary as LinearRegressionSummary
from pyspark.ml.regression import LinearRegressionTrainingSummary as LinearRegressionTrainingSummary
from pyspark.ml.regression import RandomForestRegressionModel as RandomForestRegressionModel
from pyspark.ml.regression import RegressionModel as RegressionModel
from pyspark.ml.regression import Regressor as Regressor
from typing_extensions import Self

from lockstep._drop_in import Options
from lockstep._estimator import OnRanks

class LinearRegression(OnRanks[_stock.LinearRegressionModel], _stock.LinearRegression):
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
        standardization: bool = True,
        solver: str = "auto",
        weightCol: str | None = None,
        aggregationDepth: int = 2,
        loss: str = "squaredError",
        epsilon: float = 1.35,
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
        standardization: bool = True,
        solver: str = "auto",
        weightCol: str | None = None,
        aggregationDepth: int = 2,
        loss: str = "squaredError",
        epsilon: float = 1.35,
        maxBlockSizeInMB: float = 0.0,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setEpsilon(self, value: float) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setRegParam(self, value: float) -> Self: ...
    def setTol(self, value: float) -> Self: ...
    def setElasticNetParam(self, value: float) -> Self: ...
    def setFitIntercept(self, value: bool) -> Self: ...
    def setStandardization(self, value: bool) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setSolver(self, value: str) -> Self: ...
    def setAggregationDepth(self, value: int) -> Self: ...
    def setLoss(self, value: str) -> Self: ...
    def setMaxBlockSizeInMB(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class DecisionTreeRegressor(
    OnRanks[_stock.DecisionTreeRegressionModel], _stock.DecisionTreeRegressor
):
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
        impurity: str = "variance",
        seed: int | None = None,
        varianceCol: str | None = None,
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
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        impurity: str = "variance",
        seed: int | None = None,
        varianceCol: str | None = None,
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
    def setVarianceCol(self, value: str) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class RandomForestRegressor(
    OnRanks[_stock.RandomForestRegressionModel], _stock.RandomForestRegressor
):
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
        impurity: str = "variance",
        subsamplingRate: float = 1.0,
        seed: int | None = None,
        numTrees: int = 20,
        featureSubsetStrategy: str = "auto",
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
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
        maxMemoryInMB: int = 256,
        cacheNodeIds: bool = False,
        checkpointInterval: int = 10,
        impurity: str = "variance",
        subsamplingRate: float = 1.0,
        seed: int | None = None,
        numTrees: int = 20,
        featureSubsetStrategy: str = "auto",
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
    def setCheckpointInterval(self, value: int) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setMinWeightFractionPerNode(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class GBTRegressor(OnRanks[_stock.GBTRegressionModel], _stock.GBTRegressor):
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
        subsamplingRate: float = 1.0,
        checkpointInterval: int = 10,
        lossType: str = "squared",
        maxIter: int = 20,
        stepSize: float = 0.1,
        seed: int | None = None,
        impurity: str = "variance",
        featureSubsetStrategy: str = "all",
        validationTol: float = 0.1,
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
        subsamplingRate: float = 1.0,
        checkpointInterval: int = 10,
        lossType: str = "squared",
        maxIter: int = 20,
        stepSize: float = 0.1,
        seed: int | None = None,
        impurity: str = "variance",
        featureSubsetStrategy: str = "all",
        validationTol: float = 0.1,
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
    def setStepSize(self, value: float) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setMinWeightFractionPerNode(self, value: float) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...

class GeneralizedLinearRegression(
    OnRanks[_stock.GeneralizedLinearRegressionModel], _stock.GeneralizedLinearRegression
):
    def __init__(
        self,
        *,
        labelCol: str = "label",
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        family: str = "gaussian",
        link: str | None = None,
        fitIntercept: bool = True,
        maxIter: int = 25,
        tol: float = 1e-06,
        regParam: float = 0.0,
        weightCol: str | None = None,
        solver: str = "irls",
        linkPredictionCol: str | None = None,
        variancePower: float = 0.0,
        linkPower: float | None = None,
        offsetCol: str | None = None,
        aggregationDepth: int = 2,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        labelCol: str = "label",
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        family: str = "gaussian",
        link: str | None = None,
        fitIntercept: bool = True,
        maxIter: int = 25,
        tol: float = 1e-06,
        regParam: float = 0.0,
        weightCol: str | None = None,
        solver: str = "irls",
        linkPredictionCol: str | None = None,
        variancePower: float = 0.0,
        linkPower: float | None = None,
        offsetCol: str | None = None,
        aggregationDepth: int = 2,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setFamily(self, value: str) -> Self: ...
    def setLinkPredictionCol(self, value: str) -> Self: ...
    def setLink(self, value: str) -> Self: ...
    def setVariancePower(self, value: float) -> Self: ...
    def setLinkPower(self, value: float) -> Self: ...
    def setOffsetCol(self, value: str) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setRegParam(self, value: float) -> Self: ...
    def setTol(self, value: float) -> Self: ...
    def setFitIntercept(self, value: bool) -> Self: ...
    def setWeightCol(self, value: str) -> Self: ...
    def setSolver(self, value: str) -> Self: ...
    def setAggregationDepth(self, value: int) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...
