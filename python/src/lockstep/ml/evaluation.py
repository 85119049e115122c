# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001, E501
# fmt: off
"""`pyspark.ml.evaluation`, with Lockstep's drop-ins in place of PySpark's classes."""

from pyspark.ml import evaluation as _stock

from lockstep._drop_in import HasRanks
from lockstep._drop_in import JavaDropIn
from lockstep._drop_in import with_stock_signatures
from lockstep._modules import add_stock_names


class BinaryClassificationEvaluator(JavaDropIn, _stock.BinaryClassificationEvaluator):
    """Lockstep's drop-in for `pyspark.ml.evaluation.BinaryClassificationEvaluator`."""


@with_stock_signatures
class ClusteringEvaluator(HasRanks, _stock.ClusteringEvaluator):
    """Lockstep's drop-in for `pyspark.ml.evaluation.ClusteringEvaluator`."""


class MulticlassClassificationEvaluator(JavaDropIn, _stock.MulticlassClassificationEvaluator):
    """Lockstep's drop-in for `pyspark.ml.evaluation.MulticlassClassificationEvaluator`."""


class RegressionEvaluator(JavaDropIn, _stock.RegressionEvaluator):
    """Lockstep's drop-in for `pyspark.ml.evaluation.RegressionEvaluator`."""


add_stock_names(globals(), _stock)
