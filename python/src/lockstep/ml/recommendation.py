# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001, E501
# fmt: off
"""`pyspark.ml.recommendation`, with Lockstep's drop-ins in place of PySpark's classes."""

from pyspark.ml import recommendation as _stock

from lockstep._drop_in import with_stock_signatures
from lockstep._estimator import OnRanks
from lockstep._modules import add_stock_names


@with_stock_signatures
class ALS(OnRanks[_stock.ALSModel], _stock.ALS):
    """Lockstep's drop-in for `pyspark.ml.recommendation.ALS`."""


add_stock_names(globals(), _stock)
