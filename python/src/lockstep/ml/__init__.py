"""Drop-ins for four of `pyspark.ml`'s estimators. They return PySpark's own models."""

import sys

from lockstep._estimator import JAVA_PACKAGE
from lockstep.ml.classification import LogisticRegression
from lockstep.ml.clustering import KMeans
from lockstep.ml.feature import PCA
from lockstep.ml.regression import LinearRegression

__all__ = ["PCA", "KMeans", "LinearRegression", "LogisticRegression"]

# PySpark takes a class's module for its Java package, and the other way round. The alias serves
# where a user's own package named dev hides ours.
for _name in __all__:
    globals()[_name].__module__ = JAVA_PACKAGE
sys.modules.setdefault(JAVA_PACKAGE, sys.modules[__name__])
