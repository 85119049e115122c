"""The call site that Spark has for a fit's jobs."""

import sys

import pytest
from pyspark.ml import Pipeline
from pyspark.ml.classification import OneVsRest
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.tuning import TrainValidationSplit
from support import frame

from lockstep import _estimator
from lockstep.ml import LogisticRegression

KEYS = ["callSite.short", "callSite.long"]


def validator(estimator):
    evaluator = MulticlassClassificationEvaluator()
    return TrainValidationSplit(estimator=estimator, estimatorParamMaps=[{}], evaluator=evaluator)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda ours: ours,
        validator,
        lambda ours: validator(Pipeline(stages=[OneVsRest(classifier=ours)])),
    ],
)
def test_each_fit_has_the_users_line(spark, monkeypatch, wrap):
    context = spark.sparkContext
    sites = []
    inner = _estimator.call_site

    class Noting:
        # A property, so that no frame of this file is on the stack when the site is found.
        __enter__ = property(lambda self: self.site.__enter__)

        def __init__(self, *arguments):
            self.site = inner(*arguments)

        def __exit__(self, *failure):
            site = context._jsc.sc().getCallSite()
            sites.append((site.shortForm(), site.longForm().splitlines()[0]))
            return self.site.__exit__(*failure)

    monkeypatch.setattr(_estimator, "call_site", Noting)
    estimator = wrap(LogisticRegression(maxIter=1))

    place = f"{__file__}:{sys._getframe().f_lineno + 1}"
    estimator.fit(frame(spark, 40))

    assert set(sites) == {(f"fit at {place}", f"test_each_fit_has_the_users_line({place})")}
    assert [context.getLocalProperty(key) for key in KEYS] == [None, None]


def test_the_call_site_from_before_is_restored_after_a_failure(spark):
    context = spark.sparkContext
    data = frame(spark, 40)
    for key in KEYS:
        context.setLocalProperty(key, f"my {key}")
    try:
        with pytest.raises(Exception, match="missing"):
            LogisticRegression(featuresCol="missing").fit(data)

        assert [context.getLocalProperty(key) for key in KEYS] == [f"my {key}" for key in KEYS]
    finally:
        context._jsc.clearCallSite()
