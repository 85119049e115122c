# Written by DropInsTest from the registered estimators.
# ruff: noqa: I001
"""Drop-ins for estimators of `pyspark.ml`. They return PySpark's own models."""

from lockstep._modules import use_java_names
from lockstep.ml.feature import PCA
from lockstep.ml.clustering import KMeans
from lockstep.ml.regression import LinearRegression
from lockstep.ml.classification import LinearSVC
from lockstep.ml.classification import LogisticRegression

__all__ = [
    "PCA",
    "KMeans",
    "LinearRegression",
    "LinearSVC",
    "LogisticRegression",
]

use_java_names(__name__)
