# Written by DropInsTest from the registered estimators.
"""`pyspark.ml.clustering`, with Lockstep's estimators in place of PySpark's."""

from typing import TYPE_CHECKING

from pyspark.ml import clustering as _stock

from lockstep._estimator import OnRanks
from lockstep._modules import add_stock_names


class KMeans(OnRanks[_stock.KMeansModel], _stock.KMeans):
    """`pyspark.ml.clustering.KMeans`, fitted on the executors' GPUs."""


add_stock_names(globals(), _stock)
if TYPE_CHECKING:  # For mypy, which keeps the first meaning of a name.
    from pyspark.ml.clustering import *  # type: ignore[assignment]  # noqa: F403
