# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001, E501
# fmt: off
"""`pyspark.ml.clustering`, with Lockstep's drop-ins in place of PySpark's classes."""

from pyspark.ml import clustering as _stock

from lockstep._drop_in import with_stock_signatures
from lockstep._estimator import OnRanks
from lockstep._modules import add_stock_names


@with_stock_signatures
class GaussianMixture(OnRanks[_stock.GaussianMixtureModel], _stock.GaussianMixture):
    """Lockstep's drop-in for `pyspark.ml.clustering.GaussianMixture`."""


@with_stock_signatures
class KMeans(OnRanks[_stock.KMeansModel], _stock.KMeans):
    """Lockstep's drop-in for `pyspark.ml.clustering.KMeans`."""


add_stock_names(globals(), _stock)
