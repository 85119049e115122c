"""Drop-ins for four of `pyspark.ml`'s estimators. They return PySpark's own models."""

import sys

from pyspark.ml import classification, clustering, feature, regression

from lockstep._estimator import JAVA_PACKAGE, OnRanks

__all__ = ["PCA", "KMeans", "LinearRegression", "LogisticRegression"]


class LinearRegression(OnRanks[regression.LinearRegressionModel], regression.LinearRegression):
    """`pyspark.ml.regression.LinearRegression`, fitted on the executors' GPUs."""


class LogisticRegression(
    OnRanks[classification.LogisticRegressionModel], classification.LogisticRegression
):
    """`pyspark.ml.classification.LogisticRegression`, fitted on the executors' GPUs."""


class KMeans(OnRanks[clustering.KMeansModel], clustering.KMeans):
    """`pyspark.ml.clustering.KMeans`, fitted on the executors' GPUs."""


class PCA(OnRanks[feature.PCAModel], feature.PCA):
    """`pyspark.ml.feature.PCA`, fitted on the executors' GPUs."""


# PySpark takes a class's module for its Java package, and the other way round. The alias serves
# where a user's own package named dev hides ours.
for _name in __all__:
    globals()[_name].__module__ = JAVA_PACKAGE
sys.modules.setdefault(JAVA_PACKAGE, sys.modules[__name__])
