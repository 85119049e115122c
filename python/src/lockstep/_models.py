"""Gives a model that was loaded, or that MLlib fitted, the `transform` of one that we fit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from lockstep._session import require_lockstep

if TYPE_CHECKING:
    from pyspark.ml import Transformer

T = TypeVar("T", bound="Transformer")


def accelerate(model: T) -> T:
    """Returns a copy of a model, of the same class, whose `transform` works in batches.

    It reaches into a PipelineModel and the models of the validators and of OneVsRest. Stages of
    other kinds stay as they are. Over Spark Connect it is the server that does this.
    """
    # Here, so that the files can be found where PySpark is not on the path.
    from pyspark.ml import PipelineModel, Transformer
    from pyspark.ml.classification import OneVsRestModel
    from pyspark.ml.param import Params
    from pyspark.ml.tuning import CrossValidatorModel, TrainValidationSplitModel
    from pyspark.ml.wrapper import JavaModel
    from pyspark.sql.utils import is_remote

    if not isinstance(model, Transformer):
        raise TypeError(
            f"accelerate() takes a fitted or loaded model, and got a {type(model).__name__}. For "
            "estimators and evaluators, import from lockstep.ml or call lockstep.install()."
        )
    validated = CrossValidatorModel | TrainValidationSplitModel
    if is_remote() or not isinstance(model, JavaModel | PipelineModel | validated | OneVsRestModel):
        return model
    # Not a container's own copy(), which in a validator's model fails without sub-models.
    fast: Any = model.copy() if isinstance(model, JavaModel) else Params.copy(model)
    if isinstance(fast, JavaModel):
        fast._java_obj = java_model_in_batches(fast)
    elif isinstance(fast, PipelineModel):
        fast.stages = [accelerate(stage) for stage in fast.stages]
    elif isinstance(fast, validated):
        fast.bestModel = accelerate(fast.bestModel)
    else:
        fast.models = [accelerate(part) for part in fast.models]
    result: T = fast
    return result


def java_model_in_batches(model: Any) -> Any:
    from pyspark.ml.util import _jvm

    require_lockstep(_jvm())
    return _jvm().dev.lockstep.ml.Models.accelerate(model._to_java())
