# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001, E501
# fmt: off
"""`pyspark.ml.tuning`, with Lockstep's drop-ins in place of PySpark's classes."""

from pyspark.ml import tuning as _stock

from lockstep._tuning import Validator
from lockstep._modules import add_stock_names


class CrossValidator(Validator[_stock.CrossValidatorModel], _stock.CrossValidator):
    """Lockstep's drop-in for `pyspark.ml.tuning.CrossValidator`."""


class TrainValidationSplit(Validator[_stock.TrainValidationSplitModel], _stock.TrainValidationSplit):
    """Lockstep's drop-in for `pyspark.ml.tuning.TrainValidationSplit`."""


add_stock_names(globals(), _stock)
