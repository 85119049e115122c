# Written by DropInsTest from the registered estimators.
"""`pyspark.ml.classification`, with Lockstep's estimators in place of PySpark's."""

from typing import TYPE_CHECKING

from pyspark.ml import classification as _stock

from lockstep._estimator import OnRanks
from lockstep._modules import add_stock_names


class LinearSVC(OnRanks[_stock.LinearSVCModel], _stock.LinearSVC):
    """`pyspark.ml.classification.LinearSVC`, fitted on the executors' GPUs."""


class LogisticRegression(OnRanks[_stock.LogisticRegressionModel], _stock.LogisticRegression):
    """`pyspark.ml.classification.LogisticRegression`, fitted on the executors' GPUs."""


add_stock_names(globals(), _stock)
if TYPE_CHECKING:  # For mypy, which keeps the first meaning of a name.
    from pyspark.ml.classification import *  # type: ignore[assignment]  # noqa: F403
