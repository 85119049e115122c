"""The program that writes a release's records in Python. `add-release` runs it."""

import json
import sys
from pathlib import Path
from typing import Any

from pyspark.ml import Pipeline
from pyspark.ml.classification import OneVsRest
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator
from pyspark.ml.param import Param
from pyspark.ml.tuning import CrossValidator, TrainValidationSplit
from python_api import describe

import lockstep
from lockstep.ml import PCA, KMeans, LinearRegression, LogisticRegression


def save_estimators(folder: Path) -> None:
    """Each has two ranks and a timeout of 90s, and fits the columns label, weight and features."""
    timeout = {"timeout": "90s"}
    LinearRegression(
        regParam=0.25, weightCol="weight", ranks=2, options={**timeout, "MAX_ATTEMPTS": 2}
    ).save(f"{folder}/linear")
    KMeans(k=3, maxIter=4, ranks=2, options={**timeout, "strict": True}).save(f"{folder}/kmeans")
    logistic = LogisticRegression(
        maxIter=3, threshold=0.4, ranks=2, options={**timeout, "maxCTAs": 8}
    )
    logistic.save(f"{folder}/logistic")
    pca = PCA(k=2, inputCol="features", outputCol="components", ranks=2, options=timeout)
    pca.save(f"{folder}/pca")

    first: dict[Param[Any], Any] = {logistic.regParam: 0.5, logistic.ranks: 1}
    TrainValidationSplit(
        estimator=OneVsRest(classifier=logistic),
        evaluator=MulticlassClassificationEvaluator(),
        estimatorParamMaps=[first],
    ).save(f"{folder}/train-validation-split")
    CrossValidator(
        estimator=logistic,
        evaluator=BinaryClassificationEvaluator(),
        estimatorParamMaps=[first, {logistic.options: ["timeout=2m"]}],
        numFolds=2,
    ).save(f"{folder}/cross-validator")
    Pipeline(stages=[pca, logistic.setFeaturesCol("components")]).save(f"{folder}/pipeline")


def main() -> None:
    release = Path(sys.argv[1])
    entries = (f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in describe().items())
    (release / "python.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")
    with lockstep.configure().master("local").config("spark.ui.enabled", "false").getOrCreate():
        save_estimators(release / "saved/python")


if __name__ == "__main__":
    main()
