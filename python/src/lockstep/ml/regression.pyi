# Written by python/write_stubs.py.
from pyspark.ml import regression as _stock
from pyspark.ml.regression import AFTSurvivalRegression as AFTSurvivalRegression
from pyspark.ml.regression import AFTSurvivalRegressionModel as AFTSurvivalRegressionModel
from pyspark.ml.regression import DecisionTreeRegressionModel as DecisionTreeRegressionModel
from pyspark.ml.regression import DecisionTreeRegressor as DecisionTreeRegressor
from pyspark.ml.regression import FMRegressionModel as FMRegressionModel
from pyspark.ml.regression import FMRegressor as FMRegressor
from pyspark.ml.regression import GBTRegressionModel as GBTRegressionModel
from pyspark.ml.regression import GBTRegressor as GBTRegressor
from pyspark.ml.regression import GeneralizedLinearRegression as GeneralizedLinearRegression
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
from pyspark.ml.regression import RandomForestRegressor as RandomForestRegressor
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
