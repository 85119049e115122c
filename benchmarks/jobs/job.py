"""Runs one job from its Parquet files, and writes its steps' seconds and its answers as JSON.

It is plain PySpark, and the same for both sides. Arguments: the job, the folder of its data, and
the file to write.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from pyspark.ml import Pipeline
from pyspark.ml.classification import GBTClassifier, LogisticRegression, RandomForestClassifier
from pyspark.ml.clustering import GaussianMixture, KMeans
from pyspark.ml.evaluation import (
    BinaryClassificationEvaluator,
    ClusteringEvaluator,
    RegressionEvaluator,
)
from pyspark.ml.feature import PCA, HashingTF, OneHotEncoder, StringIndexer, VectorAssembler
from pyspark.ml.functions import array_to_vector
from pyspark.ml.recommendation import ALS
from pyspark.ml.regression import GeneralizedLinearRegression
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import avg, expr

Answers = dict[str, list[float]]

seconds: dict[str, float] = {}


@contextmanager
def step(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start
    print(f"{name}: {seconds[name]:.2f} s", flush=True)


def embeddings(rows: DataFrame) -> Answers:
    vectors = rows.withColumn("features", array_to_vector(rows.embedding))
    with step("k-means"):
        model = KMeans(k=200, maxIter=10, tol=0, seed=1).fit(vectors)
    with step("transform and count"):
        clustered = model.transform(vectors)
        counts = clustered.groupBy("prediction").count().collect()
    with step("silhouette"):
        silhouette = ClusteringEvaluator().evaluate(clustered)
    sizes = {cluster: count for cluster, count in counts}
    return {
        "cost": [model.summary.trainingCost],
        "sizes": [sizes.get(cluster, 0) for cluster in range(200)],
        "silhouette": [silhouette],
    }


def projection(rows: DataFrame) -> Answers:
    vectors = rows.withColumn("features", array_to_vector(rows.embedding))
    with step("PCA"):
        model = PCA(k=64, inputCol="features", outputCol="projected").fit(vectors)
    with step("transform"):
        projected = model.transform(vectors)
        projected.write.format("noop").mode("overwrite").save()
    first = projected.select("projected").head(10)
    return {
        "variances": list(model.explainedVariance),
        # A component's sign is arbitrary.
        "projections": [abs(value) for row in first for value in row.projected],
    }


def classifier(rows: DataFrame, logistic: LogisticRegression) -> Pipeline:
    numbers = [name for name, kind in rows.dtypes if kind == "float"]
    strings = [name for name, kind in rows.dtypes if kind == "string"]
    indices = [f"{name}_index" for name in strings]
    encoded = [f"{name}_encoded" for name in strings]
    return Pipeline(
        stages=[
            StringIndexer(inputCols=strings, outputCols=indices),
            OneHotEncoder(inputCols=indices, outputCols=encoded),
            VectorAssembler(inputCols=numbers + encoded, outputCol="features"),
            logistic,
        ]
    )


def pipeline(rows: DataFrame) -> Answers:
    with step("fit"):
        model = classifier(rows, LogisticRegression(regParam=0.001)).fit(rows)
    with step("transform and AUC"):
        area = BinaryClassificationEvaluator().evaluate(model.transform(rows))
    return {"AUC": [area]}


def tuning(rows: DataFrame) -> Answers:
    logistic = LogisticRegression()
    grid = ParamGridBuilder().addGrid(logistic.regParam, [0.001, 0.01])
    grid.addGrid(logistic.elasticNetParam, [0.0, 0.5])
    validator = CrossValidator(
        estimator=classifier(rows, logistic),
        estimatorParamMaps=grid.build(),
        evaluator=BinaryClassificationEvaluator(),
        numFolds=3,
        seed=1,
    )
    with step("cross-validation"):
        model = validator.fit(rows)
    best = cast(Any, model.bestModel).stages[-1]
    return {"AUCs": model.avgMetrics, "loss": best.summary.objectiveHistory[-1:]}


def text(rows: DataFrame) -> Answers:
    hashed = HashingTF(inputCol="words", outputCol="features", numFeatures=2**18).transform(rows)
    with step("logistic"):
        model = LogisticRegression(regParam=0.01, maxIter=26, tol=0).fit(hashed)
    return {"loss": model.summary.objectiveHistory[-1:], "intercept": [model.intercept]}


def with_numbers(rows: DataFrame) -> DataFrame:
    numbers = [name for name, kind in rows.dtypes if kind == "float"]
    return VectorAssembler(inputCols=numbers, outputCol="features").transform(rows)


def trees(rows: DataFrame, estimator: GBTClassifier | RandomForestClassifier) -> Answers:
    vectors = with_numbers(rows)
    with step("fit"):
        model = estimator.fit(vectors)
    with step("transform and AUC"):
        area = BinaryClassificationEvaluator().evaluate(model.transform(vectors))
    return {"AUC": [area], "nodes": [model.totalNumNodes]}


def boosting(rows: DataFrame) -> Answers:
    return trees(rows, GBTClassifier(maxIter=30, maxDepth=6, maxBins=128, seed=1))


def forest(rows: DataFrame) -> Answers:
    return trees(rows, RandomForestClassifier(numTrees=50, maxDepth=12, maxBins=128, seed=1))


def again(rows: DataFrame, *jobs: Callable[[DataFrame], Answers]) -> Answers:
    """Times jobs in a process that has run them all before. Each still reads the files."""
    for job in jobs:
        job(rows)
    times = {"start": seconds["start"]}
    for job in jobs:
        seconds.clear()
        answers = job(rows)
        times |= {f"{job.__name__}: {name}": taken for name, taken in seconds.items()}
    seconds.clear()
    seconds.update(times)
    return answers


def later(rows: DataFrame) -> Answers:
    return again(rows, boosting, forest)


def rounds(rows: DataFrame) -> Answers:
    """The last two fits find the rows loaded, so they differ by the time of 300 rounds."""
    vectors = with_numbers(rows).select("features", "label").cache()
    for name, count in (("loading and 30 rounds", 30), ("1 round", 1), ("301 rounds", 301)):
        with step(name):
            model = GBTClassifier(maxIter=count, maxDepth=6, maxBins=128, seed=1).fit(vectors)
    return {"AUC": [BinaryClassificationEvaluator().evaluate(model.transform(vectors))]}


def recommender(rows: DataFrame) -> Answers:
    with step("fit"):
        model = ALS(rank=64, maxIter=5, seed=1).fit(rows)
    with step("RMSE"):
        error = RegressionEvaluator(labelCol="rating").evaluate(model.transform(rows))
    with step("top 10"):
        best = model.recommendForAllUsers(10).select(avg(expr("recommendations[9].rating")))
        tenth = best.collect()[0][0]
    return {"RMSE": [error], "tenth score": [tenth]}


def poisson(rows: DataFrame) -> Answers:
    vectors = with_numbers(rows)
    with step("fit"):
        model = GeneralizedLinearRegression(family="poisson").fit(vectors)
    return {"coefficients": list(model.coefficients.toArray())}


def mixture(rows: DataFrame) -> Answers:
    vectors = with_numbers(rows)
    with step("fit"):
        model = GaussianMixture(k=16, maxIter=10, tol=0, seed=1).fit(vectors)
    return {"likelihood": [model.summary.logLikelihood], "weights": model.weights}


def later_ratings(rows: DataFrame) -> Answers:
    return again(rows, recommender)


def later_counts(rows: DataFrame) -> Answers:
    return again(rows, poisson, mixture)


def main() -> None:
    name, folder, output = sys.argv[1:]
    jobs = (
        embeddings,
        projection,
        pipeline,
        tuning,
        text,
        boosting,
        forest,
        later,
        rounds,
        recommender,
        poisson,
        mixture,
        later_ratings,
        later_counts,
    )
    job = {job.__name__: job for job in jobs}[name]
    with step("start"):
        spark = SparkSession.builder.appName(name).getOrCreate()
        rows = spark.read.parquet(folder)
    answers = job(rows)
    Path(output).write_text(json.dumps({"seconds": seconds, "answers": answers}))
    spark.stop()


if __name__ == "__main__":
    main()
