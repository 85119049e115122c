# Written by python/write_stubs.py.
from pyspark.ml import tuning as _stock
from pyspark.ml.tuning import CrossValidatorModel as CrossValidatorModel
from pyspark.ml.tuning import CrossValidatorModelReader as CrossValidatorModelReader
from pyspark.ml.tuning import CrossValidatorModelWriter as CrossValidatorModelWriter
from pyspark.ml.tuning import CrossValidatorReader as CrossValidatorReader
from pyspark.ml.tuning import CrossValidatorWriter as CrossValidatorWriter
from pyspark.ml.tuning import ParamGridBuilder as ParamGridBuilder
from pyspark.ml.tuning import TrainValidationSplitModel as TrainValidationSplitModel
from pyspark.ml.tuning import TrainValidationSplitModelReader as TrainValidationSplitModelReader
from pyspark.ml.tuning import TrainValidationSplitModelWriter as TrainValidationSplitModelWriter
from pyspark.ml.tuning import TrainValidationSplitReader as TrainValidationSplitReader
from pyspark.ml.tuning import TrainValidationSplitWriter as TrainValidationSplitWriter

from lockstep._tuning import Validator

class CrossValidator(Validator[_stock.CrossValidatorModel], _stock.CrossValidator): ...
class TrainValidationSplit(
    Validator[_stock.TrainValidationSplitModel], _stock.TrainValidationSplit
): ...
