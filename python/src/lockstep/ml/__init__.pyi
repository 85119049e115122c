# Written by python/write_stubs.py.
from pyspark.ml import Estimator as Estimator
from pyspark.ml import Model as Model
from pyspark.ml import Pipeline as Pipeline
from pyspark.ml import PipelineModel as PipelineModel
from pyspark.ml import PredictionModel as PredictionModel
from pyspark.ml import Predictor as Predictor
from pyspark.ml import TorchDistributor as TorchDistributor
from pyspark.ml import Transformer as Transformer
from pyspark.ml import UnaryTransformer as UnaryTransformer

from lockstep.ml import classification as classification
from lockstep.ml import clustering as clustering
from lockstep.ml import evaluation as evaluation
from lockstep.ml import feature as feature
from lockstep.ml import fpm as fpm
from lockstep.ml import image as image
from lockstep.ml import linalg as linalg
from lockstep.ml import param as param
from lockstep.ml import recommendation as recommendation
from lockstep.ml import regression as regression
from lockstep.ml import stat as stat
from lockstep.ml import tuning as tuning
from lockstep.ml import util as util
from lockstep.ml.classification import DecisionTreeClassifier as DecisionTreeClassifier
from lockstep.ml.classification import GBTClassifier as GBTClassifier
from lockstep.ml.classification import LinearSVC as LinearSVC
from lockstep.ml.classification import LogisticRegression as LogisticRegression
from lockstep.ml.classification import RandomForestClassifier as RandomForestClassifier
from lockstep.ml.clustering import GaussianMixture as GaussianMixture
from lockstep.ml.clustering import KMeans as KMeans
from lockstep.ml.evaluation import BinaryClassificationEvaluator as BinaryClassificationEvaluator
from lockstep.ml.evaluation import ClusteringEvaluator as ClusteringEvaluator
from lockstep.ml.evaluation import (
    MulticlassClassificationEvaluator as MulticlassClassificationEvaluator,
)
from lockstep.ml.evaluation import RegressionEvaluator as RegressionEvaluator
from lockstep.ml.feature import PCA as PCA
from lockstep.ml.recommendation import ALS as ALS
from lockstep.ml.regression import DecisionTreeRegressor as DecisionTreeRegressor
from lockstep.ml.regression import GBTRegressor as GBTRegressor
from lockstep.ml.regression import GeneralizedLinearRegression as GeneralizedLinearRegression
from lockstep.ml.regression import LinearRegression as LinearRegression
from lockstep.ml.regression import RandomForestRegressor as RandomForestRegressor
from lockstep.ml.tuning import CrossValidator as CrossValidator
from lockstep.ml.tuning import TrainValidationSplit as TrainValidationSplit

_DROP_INS: list[type]
