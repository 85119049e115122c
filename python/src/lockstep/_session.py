"""Adds Lockstep to a session's settings, wherever the user's own come from."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lockstep._files import jar
from lockstep._launch import launch_settings, submit_arguments

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

PLUGIN = "dev.lockstep.plugin.LockstepPlugin"


def configure(
    builder: SparkSession.Builder | None = None, *, cuda: int = 13
) -> SparkSession.Builder:
    """Adds Lockstep's jar and plugin to those that the session would have, and returns the builder.

    Call it after your own `config` calls for `spark.jars` and `spark.plugins`. `cuda` is the
    executors' version, 12 or 13.
    """
    # Here, so that the files can be found where PySpark is not on the path.
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    ours = jar(cuda)
    builder = SparkSession.builder if builder is None else builder
    if builder._options.get("spark.remote", os.environ.get("SPARK_REMOTE", "")).startswith("sc://"):
        raise RuntimeError(
            "A Spark Connect client cannot load Lockstep. Start the server with its jar and "
            "plugin, and leave out configure()."
        )
    running = SparkContext._active_spark_context
    if running is not None:
        if not has_lockstep(running._jvm):
            raise RuntimeError(
                "Spark is already running without Lockstep. Call spark.stop() first, or start it "
                f"with --jars {ours} --conf spark.plugins={PLUGIN}."
            )
        return builder

    if "PYSPARK_GATEWAY_PORT" in os.environ:  # Under spark-submit, whose JVM is up.
        SparkContext._ensure_initialized()
    jvm = SparkContext._jvm
    settings = launch_settings() if jvm is None else dict(SparkConf().getAll())
    settings.update(builder._options)

    if PLUGIN not in settings.get("spark.plugins.defaultList", ""):
        builder.config("spark.plugins", _appended(settings.get("spark.plugins"), PLUGIN))
    if _ships_lockstep(settings):
        return builder
    builder.config("spark.jars", _appended(settings.get("spark.jars"), str(ours)))
    if jvm is None:
        _extend_submit_arguments(ours)
    elif not has_lockstep(jvm):
        url = jvm.java.io.File(str(ours)).toURI().toURL()
        jvm.java.lang.Thread.currentThread().getContextClassLoader().addURL(url)
    return builder


def has_lockstep(jvm: Any) -> bool:
    loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
    return loader.getResource(PLUGIN.replace(".", "/") + ".class") is not None


def _ships_lockstep(settings: dict[str, str]) -> bool:
    """A second copy could be of another version, or for another CUDA."""
    jar_name = r"(^|[,/_])lockstep(-cuda12)?(-\d[^,/]*)?\.jar\s*(,|$)"
    return bool(re.search(jar_name, settings.get("spark.jars", ""))) or (
        "dev.lockstep:lockstep" in settings.get("spark.jars.packages", "")
    )


def _appended(listed: str | None, item: str) -> str:
    items = [entry.strip() for entry in (listed or "").split(",") if entry.strip()]
    return ",".join(items if item in items else [*items, item])


def _extend_submit_arguments(ours: Path) -> None:
    """Jars that are listed there decide the driver's class path, whatever the builder says."""
    words = submit_arguments()
    for i, word in enumerate(words[1:], 1):
        if words[i - 1] == "--jars" or word.startswith("spark.jars="):
            words[i] = _appended(word, str(ours))
            os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join(words)
