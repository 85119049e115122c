"""Clients in processes of their own, against a real server."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import PLUGIN, SPARK_4, SPARK_HOME, eventually, python

import lockstep

pytestmark = pytest.mark.skipif(not SPARK_4, reason="Spark Connect has ML from 4.0.")

START = """
        import os, sys, traceback
        sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))
        from pyspark.ml import *
        from pyspark.sql import SparkSession
        from support import frame
        spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
        data = frame(spark)
"""


# PySpark's client can deadlock when it frees a model while the interpreter exits.
END = """
        sys.stdout.flush()
        os._exit(0)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("connect")
    settings = {
        "spark.plugins": PLUGIN,
        "spark.connect.ml.backend.classes": "dev.lockstep.connect.LockstepBackend",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": "0",
    }
    command = [SPARK_HOME / "bin/spark-submit", "--jars", lockstep.jar()]
    command += [word for item in settings.items() for word in ("--conf", "=".join(item))]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    log = folder / "server.log"
    with log.open("w") as out:
        process = subprocess.Popen(
            [*command, "spark-internal"], stdout=out, stderr=out, cwd=folder, start_new_session=True
        )
    try:
        started = eventually(
            lambda: re.search(r"server started at: .*:(\d+)", log.read_text()), 120
        )
        yield f"sc://127.0.0.1:{started[1]}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_unchanged_code_runs_on_lockstep_and_needs_no_package(server, tmp_path):
    python(
        START
        + """
        from pyspark.ml.classification import LinearSVC, LogisticRegression
        from pyspark.ml.clustering import GaussianMixture, KMeans
        from pyspark.ml.evaluation import BinaryClassificationEvaluator
        from pyspark.ml.feature import PCA
        from pyspark.ml.recommendation import ALS
        from pyspark.ml.regression import GeneralizedLinearRegression, LinearRegression
        from pyspark.ml.tuning import CrossValidator, CrossValidatorModel

        def fit(estimator, rows=data):
            "Only a fit on Lockstep writes a trace."
            trace = f"{sys.argv[2]}/{estimator.uid}.json"
            spark.conf.set("spark.lockstep.trace", trace)
            model = estimator.fit(rows)
            assert os.path.exists(trace), estimator
            return model

        linear = fit(LinearRegression())
        assert 0.5 < linear.summary.r2 < 1 and len(linear.summary.pValues) == 5
        assert linear.summary.residuals.count() == 300
        assert sum(fit(KMeans(k=3)).summary.clusterSizes) == 300
        pca = PCA(k=4, inputCol="features", outputCol="pc")
        assert abs(sum(fit(pca).explainedVariance) - 1) < 1e-9
        assert fit(LogisticRegression()).summary.areaUnderROC > 0.9
        assert fit(LinearSVC(maxIter=10)).summary().accuracy > 0.8
        assert sum(fit(GaussianMixture(maxIter=2)).summary.clusterSizes) == 300
        assert len(fit(GeneralizedLinearRegression(family="binomial")).summary.pValues) == 5
        ratings = spark.range(60).selectExpr("id % 5 user", "id % 7 item", "id % 5 + 1 rating")
        recommender = fit(ALS(rank=2, regParam=0.001), ratings)
        assert recommender.transform(ratings).where("abs(prediction - rating) < 0.1").count() == 60
        assert recommender.recommendForAllUsers(2).count() == recommender.userFactors.count() == 5

        logistic = LogisticRegression(featuresCol="pc", maxIter=7)
        tuned = fit(CrossValidator(
            estimator=Pipeline(stages=[pca, logistic]),
            estimatorParamMaps=[{logistic.regParam: 0.1}],
            evaluator=BinaryClassificationEvaluator(),
            numFolds=2,
        ))
        tuned.save(sys.argv[2] + "/tuned")
        again = CrossValidatorModel.load(sys.argv[2] + "/tuned")
        assert again.getEstimator().getStages()[1].getMaxIter() == 7
        assert again.transform(data).filter("label = prediction").count() > 250
        """
        + END,
        server,
        tmp_path,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parent)},
    )


def test_models_and_evaluators_are_ours_until_a_client_turns_that_off(server, tmp_path):
    python(
        START
        + """
        from pyspark.ml.clustering import KMeans, KMeansModel
        from pyspark.ml.evaluation import ClusteringEvaluator

        found = {}
        for setting in "true", "false":
            spark.conf.set("spark.lockstep.accelerate", setting)
            fitted = KMeans(k=3, seed=1, maxIter=2).fit(data)
            fitted.save(f"{sys.argv[2]}/{setting}")
            for model in fitted, KMeansModel.load(f"{sys.argv[2]}/{setting}"):
                scored = model.transform(data)
                assert ("lockstep_score" in scored._explain_string(True)) == (setting == "true")
            trace = f"{sys.argv[2]}/{setting}.json"
            spark.conf.set("spark.lockstep.trace", trace)
            found[setting] = ClusteringEvaluator().evaluate(scored)
            assert os.path.exists(trace) == (setting == "true")
        assert abs(found["true"] - found["false"]) < 1e-9, found
        """
        + END,
        server,
        tmp_path,
        cwd=Path(__file__).parent,
    )


def test_the_drop_ins_work_too(server, tmp_path):
    output = python(
        START
        + """
        from lockstep.ml import KMeans
        kmeans = KMeans(k=3, ranks=1, options={"timeout": "1m"})
        assert len(kmeans.fit(data).clusterCenters()) == 3
        assert len(KMeans(k=2, options={}).fit(data).clusterCenters()) == 2
        kmeans.save(sys.argv[2] + "/kmeans")
        again = KMeans.load(sys.argv[2] + "/kmeans")
        assert (again.getRanks(), again.getOptions()) == (1, {"timeout": "1m"})
        try:
            kmeans.setRanks(3).fit(data)
        except Exception as error:
            print(error)
        """
        + END,
        server,
        tmp_path,
        cwd=Path(__file__).parent,
    )

    assert "Asked for 3 rank(s)" in output
