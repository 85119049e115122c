"""The validators against PySpark's own, which get the same estimators and so the same models."""

import numpy as np
import pytest
from pyspark.ml import Pipeline, evaluation, feature, tuning
from pyspark.ml.classification import NaiveBayes, OneVsRest
from support import frame, loads

from lockstep import ml
from lockstep._stages import Stages


@pytest.fixture
def data(spark):
    rows = frame(spark, 120).selectExpr("*", "cast(monotonically_increasing_id() % 2 as int) fold")
    yield rows.cache()
    rows.unpersist()


class CountedScaler(feature.MaxAbsScaler):
    """A stage that only Python can run."""

    fits = 0

    def _fit(self, dataset):
        CountedScaler.fits += 1
        return super()._fit(dataset)


class PythonEvaluator(evaluation.BinaryClassificationEvaluator):
    def _evaluate(self, dataset):
        return -super()._evaluate(dataset)


def scaled(kind, *rest):
    return Pipeline(stages=[kind(inputCol="features", outputCol="scaled"), *rest])


def compare(spark, data, name, estimator, maps, **params):
    """Returns both models, and how often ours loaded rows and fitted a `CountedScaler`."""
    params = {"estimator": estimator, "estimatorParamMaps": maps, **params}
    before = loads(spark), CountedScaler.fits
    ours = getattr(ml, name)(**params).fit(data)
    counts = loads(spark) - before[0], CountedScaler.fits - before[1]
    stock = getattr(tuning, name)(**params).fit(data)

    assert type(ours) is type(stock)
    assert ours.getEstimator() is estimator
    for metrics in {"avgMetrics", "stdMetrics", "validationMetrics"} & set(vars(stock)):
        np.testing.assert_allclose(getattr(ours, metrics), getattr(stock, metrics), atol=1e-9)
    assert (ours.subModels is None) == (stock.subModels is None)
    assert_same(ours.bestModel, stock.bestModel)
    return ours, stock, counts


def assert_same(ours, stock):
    assert type(ours) is type(stock)
    if hasattr(stock, "stages"):
        for pair in zip(ours.stages, stock.stages, strict=True):
            assert_same(*pair)
    else:
        assert (ours.uid, ours.extractParamMap()) == (stock.uid, stock.extractParamMap())
        np.testing.assert_allclose(
            getattr(ours, "coefficients", 0), getattr(stock, "coefficients", 0)
        )


@pytest.mark.parametrize(
    ("scaler", "evaluator", "params"),
    [
        (feature.MaxAbsScaler, ml.BinaryClassificationEvaluator, {"seed": 7, "parallelism": 2}),
        (CountedScaler, evaluation.BinaryClassificationEvaluator, {"foldCol": "fold"}),
        (CountedScaler, PythonEvaluator, {"parallelism": 2}),
    ],
)
def test_cross_validation_gives_pysparks_models_and_repeats_nothing(
    spark, data, scaler, evaluator, params
):
    logistic = ml.LogisticRegression(featuresCol="scaled", maxIter=3)
    names = feature.IndexToString(inputCol="prediction", outputCol="name", labels=["no", "yes"])
    maps = [{logistic.regParam: 1}, {logistic.regParam: 0.01, names.labels: ["a", "b"]}]

    ours, stock, counts = compare(
        spark,
        data,
        "CrossValidator",
        scaled(scaler, logistic, names),
        maps,
        evaluator=evaluator(),
        numFolds=2,
        collectSubModels=True,
        **params,
    )

    assert counts == (2 + 1, 2 + 1 if scaler is CountedScaler else 0)
    for pair in zip(sum(ours.subModels, []), sum(stock.subModels, []), strict=True):
        assert_same(*pair)


def test_a_split_gives_pysparks_models_where_smaller_is_better(spark, data):
    linear = ml.LinearRegression()
    maps = [{linear.regParam: 5.0}, {linear.regParam: 0.01}]

    ours, stock, counts = compare(
        spark,
        data,
        "TrainValidationSplit",
        linear,
        maps,
        evaluator=ml.RegressionEvaluator(),
        trainRatio=0.6,
        collectSubModels=True,
    )

    assert (counts[0], ours.bestModel.getRegParam()) == (1 + 1, 0.01)
    for pair in zip(ours.subModels, stock.subModels, strict=True):
        assert_same(*pair)


def test_other_estimators_and_a_grid_over_two_stages(spark, data):
    normalizer = feature.Normalizer(inputCol="scaled", outputCol="unit")
    bayes = NaiveBayes(featuresCol="unit", modelType="gaussian")
    maps = [{normalizer.p: 1.0}, {normalizer.p: 4.0, bayes.smoothing: 2.0}]
    evaluator = evaluation.BinaryClassificationEvaluator()

    *_, counts = compare(
        spark,
        data,
        "TrainValidationSplit",
        scaled(CountedScaler, normalizer, bayes),
        maps,
        evaluator=evaluator,
    )

    assert counts == (0, 1 + 1)


def test_a_stage_is_shared_only_if_the_grid_cannot_reach_it(spark):
    logistic = ml.LogisticRegression()
    pipeline = scaled(feature.MaxAbsScaler, OneVsRest(classifier=logistic), ml.KMeans())
    scaler, _, kmeans = pipeline.getStages()

    def untouched(*params):
        return Stages.of(pipeline, [{param: None} for param in params]).untouched

    assert untouched(kmeans.k) == 2
    assert untouched(kmeans.k, logistic.regParam) == 1
    assert untouched(kmeans.k, scaler.outputCol) == 0
    assert not Stages.of(pipeline, [{pipeline.stages: [kmeans]}]).is_pipeline


@pytest.mark.parametrize("ours", [ml.CrossValidator, ml.TrainValidationSplit])
def test_a_validator_saves_as_sparks_and_loads_as_either(spark, ours, tmp_path):
    kmeans = ml.KMeans(ranks=2)
    evaluator = ml.ClusteringEvaluator(ranks=1)
    saved = ours(estimator=kmeans, estimatorParamMaps=[{kmeans.k: 3}], evaluator=evaluator, seed=5)
    saved.save(str(tmp_path / "saved"))

    for kind in ours, getattr(tuning, ours.__name__):
        loaded = kind.load(str(tmp_path / "saved"))

        assert (type(loaded), loaded.uid, loaded.getSeed()) == (kind, saved.uid, 5)
        assert (loaded.getEstimator().getRanks(), loaded.getEvaluator().getRanks()) == (2, 1)
        assert loaded.getEstimatorParamMaps() == [{kmeans.k: 3}]
