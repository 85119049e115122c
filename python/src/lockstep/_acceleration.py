"""Decides whether an object of PySpark's runs on Lockstep, and makes its Java counterpart."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pyspark.ml.util import _jvm
from pyspark.ml.wrapper import JavaParams, JavaWrapper
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from lockstep._drop_in import JAVA_PACKAGE
from lockstep._session import require_lockstep

SETTING = "spark.lockstep.accelerate"

replaced_classes: set[str] = set()
"""The names of Spark's Java classes that Lockstep's replace. `install` fills it."""


def is_on_in(settings: Mapping[str, str]) -> bool:
    """Reads the setting as the JVM does, for where there is none. The JVM refuses a bad value."""
    return not any(
        key.lower().replace("_", "") == SETTING and str(value).strip().lower() == "false"
        for key, value in settings.items()
    )


def is_on(session: SparkSession) -> bool:
    if is_remote():
        return is_on_in(session.conf.getAll)
    require_lockstep(_jvm())
    return bool(_jvm().dev.lockstep.internal.spark.conf.Acceleration.isOn(session._jsparkSession))


def is_replaced(stage: JavaParams, session: SparkSession) -> bool:
    """Goes by the Java class, since a user's subclass may wrap a Java class of their own.

    Over Spark Connect it is the server that replaces classes.
    """
    java: Any = stage._java_obj
    return not is_remote() and java.getClass().getName() in replaced_classes and is_on(session)


def counterpart(stage: JavaParams) -> Any:
    """Returns a Java object of Lockstep's class, with this stage's uid and parameters.

    The stage keeps its own Java object, which is why it still saves under Spark's name.
    """
    stock = stage._to_java()
    name = f"{JAVA_PACKAGE}.{stock.getClass().getSimpleName()}"
    ours = JavaWrapper._new_java_obj(name, stock.uid())
    return stock.copyValues(ours, stage._empty_java_param_map())
