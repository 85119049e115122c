"""The evaluators, and models that were not fitted by Lockstep."""

import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel, classification, feature, tuning
from support import frame, java_class

import lockstep
from lockstep import ml
from lockstep._drop_in import stock_class


@pytest.fixture(scope="module")
def data(spark):
    return frame(spark, 100)


@pytest.fixture(scope="module")
def model(data):
    scaler = feature.Normalizer(inputCol="features", outputCol="unit")
    logistic = classification.LogisticRegression(featuresCol="unit", maxIter=2)
    return Pipeline(stages=[scaler, logistic]).fit(data)


@pytest.mark.parametrize(
    "ours", [kind for kind in ml._DROP_INS if kind.__name__.endswith("Evaluator")]
)
def test_an_evaluator_gives_pysparks_metric(data, model, ours):
    scored = model.transform(data)

    assert java_class(ours()) == f"dev.lockstep.ml.{ours.__name__}"
    assert ours().evaluate(scored) == pytest.approx(stock_class(ours)().evaluate(scored))


def test_accelerate_reaches_into_models_and_leaves_the_original(data, model, tmp_path):
    rest = classification.OneVsRestModel([model.stages[1]])
    tuned = tuning.TrainValidationSplitModel(PipelineModel([model, rest]))

    fast, fast_rest = lockstep.accelerate(tuned).bestModel.stages
    fast.save(str(tmp_path / "model"))

    assert java_class(fast.stages[1]) == java_class(fast_rest.models[0])
    assert java_class(fast.stages[1]).startswith("dev.lockstep.")
    assert java_class(model.stages[1]).startswith("org.apache.")
    ours, loaded, stock = (
        [row.probability for row in each.transform(data).collect()]
        for each in (fast, PipelineModel.load(str(tmp_path / "model")), model)
    )
    np.testing.assert_allclose(ours, stock)
    assert loaded == stock


def test_accelerate_refuses_an_estimator(spark):
    with pytest.raises(TypeError, match="takes a fitted or loaded model, and got a KMeans"):
        lockstep.accelerate(ml.KMeans())
