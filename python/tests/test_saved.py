"""What the releases saved, and copies for a Spark without Lockstep."""

import json
import os
import pkgutil

import pytest
from pyspark.ml import Pipeline
from pyspark.ml.classification import OneVsRest
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.tuning import CrossValidator, TrainValidationSplit
from pyspark.ml.util import DefaultParamsReader
from support import RELEASES, ROOT, frame, python

import lockstep
from lockstep import ml


@pytest.fixture(scope="module")
def data(spark):
    return frame(spark, 60).selectExpr("*", "1.0d as weight").cache()


def metadata(folder):
    return json.loads((folder / "metadata/part-00000").read_text())


def assert_holds(loaded, folder):
    saved = metadata(folder)
    values = {**saved["defaultParamMap"], **saved["paramMap"]}
    grid = values.pop("estimatorParamMaps", None)
    assert loaded.uid == saved["uid"]
    assert type(loaded) is pkgutil.resolve_name(saved["class"].replace("org.apache.", "py"))
    if values.pop("stageUids", None):
        stages = sorted((folder / "stages").iterdir())
        for stage, stage_folder in zip(loaded.getStages(), stages, strict=True):
            assert_holds(stage, stage_folder)
    assert {name: loaded.getOrDefault(name) for name in values} == values
    if saved["class"].startswith("dev.lockstep."):
        assert (loaded.getRanks(), loaded.getOptions()["timeout"]) == (2, "90s")
    if isinstance(loaded, OneVsRest):
        assert_holds(loaded.getClassifier(), folder / "classifier")
    if grid:
        assert_holds(loaded.getEstimator(), folder / "estimator")
        assert [
            {(param.parent, param.name): value for param, value in pairs.items()}
            for pairs in loaded.getEstimatorParamMaps()
        ] == [{(p["parent"], p["name"]): json.loads(p["value"]) for p in pairs} for pairs in grid]


@pytest.mark.parametrize(
    "folder", sorted(RELEASES.glob("*/saved/*/*")), ids=lambda path: str(path.relative_to(RELEASES))
)
def test_what_a_release_saved_loads_whole_and_fits(spark, data, folder):
    loaded = DefaultParamsReader.loadParamsInstance(str(folder), spark.sparkContext)

    assert_holds(loaded, folder)
    if folder.parent.name == "python":  # The JVM's tests fit those that Java saved.
        residency = spark._jvm.dev.lockstep.internal.spark.resident.ResidentDataTracker
        before = residency.loadsStarted()
        assert loaded.fit(data).transform(data).count() == 60
        assert residency.loadsStarted() > before


def test_a_copy_for_plain_spark_loads_without_the_jar_and_the_package(data, tmp_path):
    pca = ml.PCA(k=3, inputCol="features", outputCol="pc", options={"timeout": "1m"})
    logistic = ml.LogisticRegression(featuresCol="pc", maxIter=2, ranks=2)
    grid = [{logistic.regParam: 0.1, logistic.ranks: 1, logistic.options: ["strict=true"]}]
    tuning = {"estimatorParamMaps": grid, "evaluator": MulticlassClassificationEvaluator()}
    one_vs_rest = OneVsRest(classifier=logistic, featuresCol="pc")
    models = {
        "cross": CrossValidator(
            estimator=Pipeline(stages=[pca, logistic]), numFolds=2, **tuning
        ).fit(data),
        "nested": Pipeline(
            stages=[
                pca,
                TrainValidationSplit(estimator=one_vs_rest, collectSubModels=True, **tuning),
            ]
        ).fit(data),
    }
    for name, model in models.items():
        model.save(str(tmp_path / name))
        lockstep.copy_for_plain_spark(tmp_path / name, tmp_path / f"plain-{name}")

    output = python(
        """
        import importlib.util
        from pyspark.ml import PipelineModel
        from pyspark.ml.classification import LogisticRegression
        from pyspark.ml.tuning import CrossValidatorModel
        from pyspark.sql import SparkSession
        from support import frame
        assert importlib.util.find_spec("lockstep") is None
        spark = SparkSession.builder.getOrCreate()
        try:
            CrossValidatorModel.load("cross")
        except Exception as error:
            assert "dev" in str(error), error
        else:
            raise AssertionError("The original loads, so this Spark has Lockstep.")
        cross, nested = CrossValidatorModel.load("plain-cross"), PipelineModel.load("plain-nested")
        logistic = cross.getEstimator().getStages()[1]
        assert (type(logistic), logistic.getMaxIter()) == (LogisticRegression, 2)
        assert cross.getEstimatorParamMaps() == [{logistic.regParam: 0.1}]
        assert type(nested.stages[1].subModels[0].getClassifier()) is LogisticRegression
        print(cross.avgMetrics)
        for model in cross, nested:
            print(model.transform(frame(spark, 60)).first().rawPrediction)
        """,
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT / "python/tests")},
    )

    assert output.splitlines()[-3:] == [
        str([float(metric) for metric in models["cross"].avgMetrics]),
        *(str(model.transform(data).first().rawPrediction) for model in models.values()),
    ]
