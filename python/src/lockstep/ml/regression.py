# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001, E501
# fmt: off
"""`pyspark.ml.regression`, with Lockstep's drop-ins in place of PySpark's classes."""

from pyspark.ml import regression as _stock

from lockstep._drop_in import with_stock_signatures
from lockstep._estimator import OnRanks
from lockstep._modules import add_stock_names


@with_stock_signatures
class DecisionTreeRegressor(OnRanks[_stock.DecisionTreeRegressionModel], _stock.DecisionTreeRegressor):
    """Lockstep's drop-in for `pyspark.ml.regression.DecisionTreeRegressor`."""


@with_stock_signatures
class GBTRegressor(OnRanks[_stock.GBTRegressionModel], _stock.GBTRegressor):
    """Lockstep's drop-in for `pyspark.ml.regression.GBTRegressor`."""


@with_stock_signatures
class GeneralizedLinearRegression(OnRanks[_stock.GeneralizedLinearRegressionModel], _stock.GeneralizedLinearRegression):
    """Lockstep's drop-in for `pyspark.ml.regression.GeneralizedLinearRegression`."""


@with_stock_signatures
class LinearRegression(OnRanks[_stock.LinearRegressionModel], _stock.LinearRegression):
    """Lockstep's drop-in for `pyspark.ml.regression.LinearRegression`."""


@with_stock_signatures
class RandomForestRegressor(OnRanks[_stock.RandomForestRegressionModel], _stock.RandomForestRegressor):
    """Lockstep's drop-in for `pyspark.ml.regression.RandomForestRegressor`."""


add_stock_names(globals(), _stock)
