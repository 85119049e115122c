"""Converts what was saved with Lockstep for a Spark that lacks it."""

import os

from lockstep._session import require_lockstep


def copy_for_plain_spark(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Copies a saved model or estimator to a new folder, from which it loads without Lockstep.

    In the copy, Spark's estimators replace Lockstep's at any depth, without `ranks` and `options`.
    """
    # Here, so that the files can be found where PySpark is not on the path.
    from pyspark.sql import SparkSession
    from pyspark.sql.utils import is_remote

    if is_remote():
        raise RuntimeError(
            "A Spark Connect client cannot convert saved files. Call this in a local session "
            "from lockstep.configure().getOrCreate()."
        )
    jvm = SparkSession.active()._jvm
    assert jvm is not None
    require_lockstep(jvm)
    jvm.dev.lockstep.ml.SavedModels.copyForPlainSpark(os.fspath(source), os.fspath(target))
