# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001, E501
# fmt: off
"""`pyspark.ml.classification`, with Lockstep's drop-ins in place of PySpark's classes."""

from pyspark.ml import classification as _stock

from lockstep._drop_in import with_stock_signatures
from lockstep._estimator import OnRanks
from lockstep._modules import add_stock_names


@with_stock_signatures
class DecisionTreeClassifier(OnRanks[_stock.DecisionTreeClassificationModel], _stock.DecisionTreeClassifier):
    """Lockstep's drop-in for `pyspark.ml.classification.DecisionTreeClassifier`."""


@with_stock_signatures
class GBTClassifier(OnRanks[_stock.GBTClassificationModel], _stock.GBTClassifier):
    """Lockstep's drop-in for `pyspark.ml.classification.GBTClassifier`."""


@with_stock_signatures
class LinearSVC(OnRanks[_stock.LinearSVCModel], _stock.LinearSVC):
    """Lockstep's drop-in for `pyspark.ml.classification.LinearSVC`."""


@with_stock_signatures
class LogisticRegression(OnRanks[_stock.LogisticRegressionModel], _stock.LogisticRegression):
    """Lockstep's drop-in for `pyspark.ml.classification.LogisticRegression`."""


@with_stock_signatures
class RandomForestClassifier(OnRanks[_stock.RandomForestClassificationModel], _stock.RandomForestClassifier):
    """Lockstep's drop-in for `pyspark.ml.classification.RandomForestClassifier`."""


add_stock_names(globals(), _stock)
