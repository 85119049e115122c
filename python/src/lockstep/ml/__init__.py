# Written by DropInsTest from the registered drop-ins.
# ruff: noqa: I001
"""`pyspark.ml`, with Lockstep's drop-ins in place of PySpark's classes."""

from lockstep._modules import complete_package
from lockstep.ml.recommendation import ALS
from lockstep.ml.evaluation import BinaryClassificationEvaluator
from lockstep.ml.evaluation import ClusteringEvaluator
from lockstep.ml.tuning import CrossValidator
from lockstep.ml.classification import DecisionTreeClassifier
from lockstep.ml.regression import DecisionTreeRegressor
from lockstep.ml.clustering import GaussianMixture
from lockstep.ml.classification import GBTClassifier
from lockstep.ml.regression import GBTRegressor
from lockstep.ml.regression import GeneralizedLinearRegression
from lockstep.ml.clustering import KMeans
from lockstep.ml.regression import LinearRegression
from lockstep.ml.classification import LinearSVC
from lockstep.ml.classification import LogisticRegression
from lockstep.ml.evaluation import MulticlassClassificationEvaluator
from lockstep.ml.feature import PCA
from lockstep.ml.classification import RandomForestClassifier
from lockstep.ml.regression import RandomForestRegressor
from lockstep.ml.evaluation import RegressionEvaluator
from lockstep.ml.tuning import TrainValidationSplit

_DROP_INS = [
    ALS,
    BinaryClassificationEvaluator,
    ClusteringEvaluator,
    CrossValidator,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    GaussianMixture,
    GBTClassifier,
    GBTRegressor,
    GeneralizedLinearRegression,
    KMeans,
    LinearRegression,
    LinearSVC,
    LogisticRegression,
    MulticlassClassificationEvaluator,
    PCA,
    RandomForestClassifier,
    RandomForestRegressor,
    RegressionEvaluator,
    TrainValidationSplit,
]

complete_package(_DROP_INS)
