"""A script that knows nothing of Lockstep, for test_install.py. It prints what it found as JSON.

Arguments: its working folder, and a folder from an earlier run to load models from, if any.
"""

import importlib.util
import json
import os
import sys

from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import PCA
from pyspark.ml.tuning import TrainValidationSplit, TrainValidationSplitModel
from pyspark.sql import SparkSession
from support import frame, java_class, loads


class Projection(PCA):
    """A user's subclass, which is pickled by value."""


os.chdir(sys.argv[1])
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "1").getOrCreate()
data = frame(spark, 100).cache()
logistic = LogisticRegression(featuresCol="pc", maxIter=3)
validator = TrainValidationSplit(
    estimator=Pipeline(stages=[PCA(k=3, inputCol="features", outputCol="pc"), logistic]),
    estimatorParamMaps=[{logistic.regParam: 0.01}, {logistic.regParam: 1.0}],
    evaluator=BinaryClassificationEvaluator(),
    seed=1,
)
found = {"plugins": spark.conf.get("spark.plugins", "")}

if sys.argv[2:]:
    tuned = TrainValidationSplitModel.load(f"{sys.argv[2]}/tuned")
    validator.setEstimator(tuned.getEstimator()).setEstimatorParamMaps(
        tuned.getEstimatorParamMaps()
    )
    found["metrics"] = validator.fit(data).validationMetrics
    found["area"] = tuned.getEvaluator().evaluate(tuned.transform(data))
else:
    tuned = validator.fit(data)
    tuned.save("tuned")
    found["metrics"] = tuned.validationMetrics
    found["loads"] = [loads(spark)]
    found["fitted"] = java_class(tuned.bestModel.stages[1])
    scored = PipelineModel.load("tuned/bestModel").transform(data)
    found["area"] = validator.getEvaluator().evaluate(scored)
    found["plans"] = [
        rows._jdf.queryExecution().analyzed().toString().count("UDF")
        for rows in (scored, tuned.transform(data))
    ]
    for setting in "true", "false":
        spark.conf.set("spark.lockstep.accelerate", setting)
        Projection(k=1, inputCol="features").fit(data.limit(10))
        found["loads"].append(loads(spark))
    found["worker"] = (
        spark.sparkContext.parallelize([0], 1)
        .map(lambda _: [Projection.__base__.__module__, importlib.util.find_spec("lockstep")])
        .first()
    )
print(json.dumps(found))
