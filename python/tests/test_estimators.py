import sys

import numpy as np
import pytest
from pyspark.ml import (
    Estimator,
    Pipeline,
    classification,
    clustering,
    feature,
    fpm,
    recommendation,
    regression,
    tuning,
)
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from support import ROOT, eventually, frame, loads, python, run

from lockstep import ml

CASES = [
    (regression.LinearRegression, {"regParam": 0.1}, lambda model: model.coefficients),
    (classification.LogisticRegression, {"regParam": 0.1}, lambda model: model.coefficients),
    (classification.LinearSVC, {"regParam": 0.1, "maxIter": 5}, lambda model: model.coefficients),
    (clustering.KMeans, {"k": 3, "seed": 1, "maxIter": 5}, lambda model: model.clusterCenters()),
    (clustering.GaussianMixture, {"seed": 1, "maxIter": 3}, lambda model: model.weights),
    (
        regression.GeneralizedLinearRegression,
        {"family": "binomial", "maxIter": 3},
        lambda model: model.summary.coefficientStandardErrors,
    ),
    (feature.PCA, {"k": 2, "inputCol": "features"}, lambda model: model.pc.toArray()),
]


@pytest.fixture(scope="module")
def data(spark):
    """Not cached, so that only a grid's fits share their rows."""
    return frame(spark)


def resident_bytes(spark):
    return spark._jvm.dev.lockstep.internal.spark.task.ExecutorState.runtime().store().bytes()


def validator(estimator, logistic):
    return CrossValidator(
        estimator=estimator,
        estimatorParamMaps=ParamGridBuilder().addGrid(logistic.regParam, [0.01, 0.1, 1]).build(),
        evaluator=BinaryClassificationEvaluator(),
        numFolds=2,
        parallelism=2,
        seed=1,
    )


@pytest.mark.parametrize(("stock", "params", "numbers"), CASES)
def test_a_drop_in_gives_the_stock_model(spark, data, stock, params, numbers):
    before = loads(spark)
    ours = getattr(ml, stock.__name__)(ranks=2, options={"strict": True}, **params)

    model, expected = ours.fit(data), stock(**params).fit(data)

    assert loads(spark) == before + 1
    assert isinstance(ours, stock)
    assert type(model) is type(expected)
    assert not model.hasParam("ranks")
    np.testing.assert_allclose(numbers(model), numbers(expected), atol=1e-6)


def test_als_recommends_what_sparks_does_also_from_a_saved_pipeline(spark, tmp_path):
    ratings = spark.range(0, 200, 1, 2).selectExpr("id % 13 user", "id % 17 item", "sin(id) rating")
    params = {"rank": 3, "maxIter": 2, "seed": 1, "numUserBlocks": 2, "numItemBlocks": 2}
    before = loads(spark)

    fitted = Pipeline(stages=[ml.ALS(ranks=2, **params)]).fit(ratings)
    fitted.save(str(tmp_path / "model"))

    def best(model):
        rows = sorted(model.recommendForAllUsers(3).collect())
        return [[list(entry) for entry in row.recommendations] for row in rows]

    assert loads(spark) == before + 1
    expected = best(recommendation.ALS(**params).fit(ratings))
    for model in fitted, type(fitted).load(str(tmp_path / "model")):
        assert type(model.stages[0]) is recommendation.ALSModel
        np.testing.assert_allclose(best(model.stages[0]), expected, atol=1e-5)


def test_the_manual_lists_every_estimator_of_mllib_and_says_which_are_ours():
    modules = [classification, clustering, feature, fpm, recommendation, regression, tuning]
    classes = {name: getattr(module, name) for module in modules for name in module.__all__}
    stock = {name: one for name, one in classes.items() if Estimator in getattr(one, "__mro__", ())}
    table = (ROOT / "docs/estimators.md").read_text().split("## Which run on Lockstep")[1]
    rows = [row.split("|") for row in table.split("\n## ")[0].splitlines() if "| `" in row]
    ours, sparks = ({name for row in rows for name in row[i].split("`")[1::2]} for i in (2, 3))

    assert ours == {name for name, one in stock.items() if getattr(ml, name, one) is not one}
    assert stock.keys() - ours <= sparks
    assert not ours & sparks


@pytest.mark.parametrize(
    ("stock", "params"),
    [
        (classification.GBTClassifier, {"maxIter": 3}),
        (regression.RandomForestRegressor, {"numTrees": 3}),
    ],
)
def test_an_ensemble_wraps_its_trees_only_when_asked(data, stock, params):
    ours = getattr(ml, stock.__name__)(maxDepth=2, seed=1, **params)

    model, expected = ours.fit(data), stock(maxDepth=2, seed=1, **params).fit(data)

    assert "trees" not in vars(model)
    assert model.uid == ours.uid
    assert model.getMaxDepth() == 2
    assert [param.name for param in model.params] == [param.name for param in expected.params]
    assert [tree.numNodes for tree in model.trees] == [tree.numNodes for tree in expected.trees]


def test_summaries_work(data):
    summary = ml.LinearRegression().fit(data).summary

    assert summary.r2 == pytest.approx(regression.LinearRegression().fit(data).summary.r2)
    assert ml.LogisticRegression().fit(data).summary.areaUnderROC > 0.9


def test_ranks_and_options_reach_the_job(data):
    with pytest.raises(Exception, match=r"Asked for 3 rank"):
        ml.KMeans().setK(2).setRanks(3).fit(data)
    with pytest.raises(Exception, match=r"spark.lockstep.trace is '/no/such/file'"):
        ml.KMeans().setParams(k=2, options={"trace": "/no/such/file"}).fit(data)


def test_a_mistake_is_refused_where_it_is_made(spark):
    with pytest.raises(Exception, match="Did you mean timeout"):
        ml.PCA().setOption("timout", "1s")
    with pytest.raises(ValueError, match="ranks is -1"):
        ml.PCA(ranks=-1)
    with pytest.raises(TypeError, match="kk"):
        ml.PCA(kk=1)


def test_a_copy_has_options_of_its_own(spark):
    first = ml.PCA().setOption("timeout", "1m")
    second = first.copy().setOption("timeout", "2m").setOption("strict", True)

    assert first.getOptions() == {"timeout": "1m"}
    assert second.getOptions() == {"timeout": "2m", "strict": "True"}


def test_a_list_of_maps_loads_once(spark, data):
    kmeans = ml.KMeans(seed=1)
    before = loads(spark)

    models = kmeans.fit(data, [{kmeans.k: 2}, {kmeans.k: 3}])

    assert [len(model.clusterCenters()) for model in models] == [2, 3]
    assert loads(spark) == before + 1
    assert resident_bytes(spark) == 0


@pytest.mark.parametrize("wrap", [lambda stage: stage, lambda stage: Pipeline(stages=[stage])])
def test_a_validator_loads_each_fold_once(spark, data, wrap):
    logistic = ml.LogisticRegression()
    before = loads(spark)

    metrics = validator(wrap(logistic), logistic).fit(data).avgMetrics

    assert min(metrics) > 0.9
    assert loads(spark) == before + 2 + 1
    eventually(lambda: resident_bytes(spark) == 0)


def test_a_loop_over_a_cached_frame_loads_once(spark):
    cached = frame(spark, 100).cache()
    before = loads(spark)

    for penalty in 0.1, 1:
        ml.LogisticRegression(regParam=penalty, maxIter=1).fit(cached)
    cached.unpersist()

    assert loads(spark) == before + 1
    eventually(lambda: resident_bytes(spark) == 0)


def test_what_is_saved_loads_in_a_fresh_process(data, tmp_path):
    logistic = ml.LogisticRegression(featuresCol="pc", ranks=2, options={"timeout": "1m"})
    pipeline = Pipeline(stages=[ml.PCA(k=3, inputCol="features", outputCol="pc"), logistic])
    tuned = validator(pipeline, logistic).fit(data)
    tuned.save(str(tmp_path / "tuned"))
    tuned.bestModel.save(str(tmp_path / "model"))
    ml.KMeans(k=7, ranks=1).save(str(tmp_path / "kmeans"))
    clustering.KMeans(k=5).save(str(tmp_path / "stock"))
    coefficients = str(tuned.bestModel.stages[1].coefficients)

    with_lockstep = python(
        """
        import lockstep
        from pyspark.ml.tuning import CrossValidatorModel
        lockstep.configure().getOrCreate()
        tuned = CrossValidatorModel.load("tuned")
        stage = tuned.getEstimator().getStages()[1]
        from lockstep.ml import KMeans, LogisticRegression
        assert type(stage) is LogisticRegression
        assert (stage.getRanks(), stage.getOptions()) == (2, {"timeout": "1m"})
        assert tuned.getEstimatorParamMaps()[2][stage.regParam] == 1
        assert (KMeans.load("kmeans").getK(), KMeans.load("kmeans").getRanks()) == (7, 1)
        assert (type(KMeans.load("stock")), KMeans.load("stock").getK()) == (KMeans, 5)
        print(tuned.bestModel.stages[1].coefficients)
        """,
        cwd=tmp_path,
    )
    on_plain_spark = python(
        """
        from pyspark.ml import PipelineModel
        from pyspark.sql import SparkSession
        SparkSession.builder.getOrCreate()
        print(PipelineModel.load("model").stages[1].coefficients)
        import lockstep.ml
        for attempt in lockstep.ml.KMeans, lockstep.configure, lockstep.install:
            try:
                attempt()
            except RuntimeError as error:
                print(error)
        """,
        cwd=tmp_path,
    )

    assert coefficients in with_lockstep
    assert coefficients in on_plain_spark
    assert "lacks Lockstep's jar" in on_plain_spark
    assert on_plain_spark.count("already running without Lockstep") == 2


def test_the_example():
    output = run(sys.executable, ROOT / "examples/src/main/python/cross_validation.py")

    assert "regParam 0.01: area under ROC 0.98" in output
    assert "regParam 10.0: area under ROC 0.50" in output
