"""The methods that `install` puts in PySpark's classes. Each gets the one that it replaces."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from pyspark.ml.evaluation import JavaEvaluator
from pyspark.ml.wrapper import JavaEstimator, JavaModel
from pyspark.sql import DataFrame

from lockstep import ml
from lockstep._acceleration import counterpart, is_on, is_replaced, replaced_classes
from lockstep._drop_in import stock_class
from lockstep._errors import raising_lockstep_errors
from lockstep._estimator import ParamMap, fit_in_jvm, fit_on_shared_rows, wrap_model
from lockstep._models import java_model_in_batches
from lockstep._tuning import tune

Method = Callable[..., Any]


def replacements() -> Iterator[tuple[type, str, Method]]:
    """Yields each class, the name of a method, and what replaces that."""
    for ours in ml._DROP_INS:
        stock = stock_class(ours)
        if issubclass(stock, JavaEstimator):
            name = re.sub("Classifier$", "Classification", stock.__name__)
            name = re.sub("Regressor$", "Regression", name)
            model = getattr(import_module(stock.__module__), f"{name}Model")
            replaced_classes.update(map(_java_name, (stock, model)))
            yield model, "_transform", _transform
            yield stock, "_fit_java", _fit_java
            yield stock, "_create_model", _create_model
            yield stock, "fitMultiple", _fit_multiple
        elif issubclass(stock, JavaEvaluator):
            replaced_classes.add(_java_name(stock))
            yield stock, "_evaluate", _evaluate
        else:
            yield stock, "_fit", _tune


def _java_name(stock: type) -> str:
    return f"{stock.__module__.replace('pyspark', 'org.apache.spark')}.{stock.__name__}"


def _fit_java(stock: Method, estimator: JavaEstimator[Any], dataset: DataFrame) -> Any:
    if not is_replaced(estimator, dataset.sparkSession):
        return stock(estimator, dataset)
    return fit_in_jvm(estimator, counterpart(estimator), dataset)


def _create_model(stock: Method, estimator: JavaEstimator[Any], java_model: Any) -> Any:
    return wrap_model(estimator, partial(stock, estimator), java_model)


def _fit_multiple(
    stock: Method, estimator: JavaEstimator[Any], dataset: DataFrame, paramMaps: Sequence[ParamMap]
) -> Any:
    fit = fit_on_shared_rows if is_replaced(estimator, dataset.sparkSession) else stock
    return fit(estimator, dataset, paramMaps)


def _transform(stock: Method, model: JavaModel, dataset: DataFrame) -> Any:
    """Is for a model that was loaded. One that Lockstep fitted needs no help."""
    if not is_replaced(model, dataset.sparkSession):
        return stock(model, dataset)
    return DataFrame(java_model_in_batches(model).transform(dataset._jdf), dataset.sparkSession)


def _evaluate(stock: Method, evaluator: JavaEvaluator, dataset: DataFrame) -> Any:
    if not is_replaced(evaluator, dataset.sparkSession):
        return stock(evaluator, dataset)
    with raising_lockstep_errors(also_py4js=True):
        return counterpart(evaluator).evaluate(dataset._jdf)


def _tune(stock: Method, validator: Any, dataset: DataFrame) -> Any:
    if not is_on(dataset.sparkSession):
        return stock(validator, dataset)
    return tune(validator, dataset, stock)
