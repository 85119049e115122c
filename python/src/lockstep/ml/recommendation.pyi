# Written by python/write_stubs.py.
from pyspark.ml import recommendation as _stock
from pyspark.ml.recommendation import ALSModel as ALSModel
from typing_extensions import Self

from lockstep._drop_in import Options
from lockstep._estimator import OnRanks

class ALS(OnRanks[_stock.ALSModel], _stock.ALS):
    def __init__(
        self,
        *,
        rank: int = 10,
        maxIter: int = 10,
        regParam: float = 0.1,
        numUserBlocks: int = 10,
        numItemBlocks: int = 10,
        implicitPrefs: bool = False,
        alpha: float = 1.0,
        userCol: str = "user",
        itemCol: str = "item",
        seed: int | None = None,
        ratingCol: str = "rating",
        nonnegative: bool = False,
        checkpointInterval: int = 10,
        intermediateStorageLevel: str = "MEMORY_AND_DISK",
        finalStorageLevel: str = "MEMORY_AND_DISK",
        coldStartStrategy: str = "nan",
        blockSize: int = 4096,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> None: ...
    def setParams(
        self,
        *,
        rank: int = 10,
        maxIter: int = 10,
        regParam: float = 0.1,
        numUserBlocks: int = 10,
        numItemBlocks: int = 10,
        implicitPrefs: bool = False,
        alpha: float = 1.0,
        userCol: str = "user",
        itemCol: str = "item",
        seed: int | None = None,
        ratingCol: str = "rating",
        nonnegative: bool = False,
        checkpointInterval: int = 10,
        intermediateStorageLevel: str = "MEMORY_AND_DISK",
        finalStorageLevel: str = "MEMORY_AND_DISK",
        coldStartStrategy: str = "nan",
        blockSize: int = 4096,
        ranks: int | None = None,
        options: Options | None = None,
    ) -> Self: ...
    def setRank(self, value: int) -> Self: ...
    def setNumUserBlocks(self, value: int) -> Self: ...
    def setNumItemBlocks(self, value: int) -> Self: ...
    def setNumBlocks(self, value: int) -> Self: ...
    def setImplicitPrefs(self, value: bool) -> Self: ...
    def setAlpha(self, value: float) -> Self: ...
    def setUserCol(self, value: str) -> Self: ...
    def setItemCol(self, value: str) -> Self: ...
    def setRatingCol(self, value: str) -> Self: ...
    def setNonnegative(self, value: bool) -> Self: ...
    def setIntermediateStorageLevel(self, value: str) -> Self: ...
    def setFinalStorageLevel(self, value: str) -> Self: ...
    def setColdStartStrategy(self, value: str) -> Self: ...
    def setMaxIter(self, value: int) -> Self: ...
    def setRegParam(self, value: float) -> Self: ...
    def setPredictionCol(self, value: str) -> Self: ...
    def setCheckpointInterval(self, value: int) -> Self: ...
    def setSeed(self, value: int) -> Self: ...
    def setBlockSize(self, value: int) -> Self: ...
    @classmethod
    def load(cls, path: str) -> Self: ...
