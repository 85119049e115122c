# Written by python/write_stubs.py.
from pyspark.ml import feature as _stock
from pyspark.ml.feature import DCT as DCT
from pyspark.ml.feature import IDF as IDF
from pyspark.ml.feature import Binarizer as Binarizer
from pyspark.ml.feature import BucketedRandomProjectionLSH as BucketedRandomProjectionLSH
from pyspark.ml.feature import BucketedRandomProjectionLSHModel as BucketedRandomProjectionLSHModel
from pyspark.ml.feature import Bucketizer as Bucketizer
from pyspark.ml.feature import ChiSqSelector as ChiSqSelector
from pyspark.ml.feature import ChiSqSelectorModel as ChiSqSelectorModel
from pyspark.ml.feature import CountVectorizer as CountVectorizer
from pyspark.ml.feature import CountVectorizerModel as CountVectorizerModel
from pyspark.ml.feature import ElementwiseProduct as ElementwiseProduct
from pyspark.ml.feature import FeatureHasher as FeatureHasher
from pyspark.ml.feature import HashingTF as HashingTF
from pyspark.ml.feature import IDFModel as IDFModel
from pyspark.ml.feature import Imputer as Imputer
from pyspark.ml.feature import ImputerModel as ImputerModel
from pyspark.ml.feature import IndexToString as IndexToString
from pyspark.ml.feature import Interaction as Interaction
from pyspark.ml.feature import MaxAbsScaler as MaxAbsScaler
from pyspark.ml.feature import MaxAbsScalerModel as MaxAbsScalerModel
from pyspark.ml.feature import MinHashLSH as MinHashLSH
from pyspark.ml.feature import MinHashLSHModel as MinHashLSHModel
from pyspark.ml.feature import MinMaxScaler as MinMaxScaler
from pyspark.ml.feature import MinMaxScalerModel as MinMaxScalerModel
from pyspark.ml.feature import NGram as NGram
from pyspark.ml.feature import Normalizer as Normalizer
from pyspark.ml.feature import OneHotEncoder as OneHotEncoder
from pyspark.ml.feature import OneHotEncoderModel as OneHotEncoderModel
from pyspark.ml.feature import PCAModel as PCAModel
from pyspark.ml.feature import PolynomialExpansion as PolynomialExpansion
from pyspark.ml.feature import QuantileDiscretizer as QuantileDiscretizer
from pyspark.ml.feature import RegexTokenizer as RegexTokenizer
from pyspark.ml.feature import RFormula as RFormula
from pyspark.ml.feature import RFormulaModel as RFormulaModel
from pyspark.ml.feature import RobustScaler as RobustScaler
from pyspark.ml.feature import RobustScalerModel as RobustScalerModel
from pyspark.ml.feature import SQLTransformer as SQLTransformer
from pyspark.ml.feature import StandardScaler as StandardScaler
from pyspark.ml.feature import StandardScalerModel as StandardScalerModel
from pyspark.ml.feature import StopWordsRemover as StopWordsRemover
from pyspark.ml.feature import StringIndexer as StringIndexer
from pyspark.ml.feature import StringIndexerModel as StringIndexerModel
from pyspark.ml.feature import TargetEncoder as TargetEncoder
from pyspark.ml.feature import TargetEncoderModel as TargetEncoderModel
from pyspark.ml.feature import Tokenizer as Tokenizer
from pyspark.ml.feature import UnivariateFeatureSelector as UnivariateFeatureSelector
from pyspark.ml.feature import UnivariateFeatureSelectorModel as UnivariateFeatureSelectorModel
from pyspark.ml.feature import VarianceThresholdSelector as VarianceThresholdSelector
from pyspark.ml.feature import VarianceThresholdSelectorModel as VarianceThresholdSelectorModel
from pyspark.ml.feature import VectorAssembler as VectorAssembler
from pyspark.ml.feature import VectorIndexer as VectorIndexer
from pyspark.ml.feature import VectorIndexerModel as VectorIndexerModel
from pyspark.ml.feature import VectorSizeHint as VectorSizeHint
from pyspark.ml.feature import VectorSlicer as VectorSlicer
from pyspark.ml.feature import Word2Vec as Word2Vec
from pyspark.ml.feature import Word2VecModel as Word2VecModel
from typing_extensions import Self

from lockstep._drop_in import Options
from lockstep._estimator import OnRanks

class PCA(OnRanks[_stock.PCAModel], _stock.PCA):
    def __init__(
        self,
        *,
        k: int | None = None,
        inputCol: str | None = None,
        outputCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        k: int | None = None,
        inputCol: str | None = None,
        outputCol: str | None = None,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setK(self, value: int) -> Self: ...
    def setInputCol(self, value: str) -> Self: ...
    def setOutputCol(self, value: str) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...
