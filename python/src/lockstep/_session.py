"""Adds Lockstep to a session's settings, wherever the user's own come from."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from lockstep._files import check_cuda, jar
from lockstep._launch import launch_settings, set_submit_jars

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

PLUGIN = "dev.lockstep.plugin.LockstepPlugin"

Settings = dict[str, str]

# Lockstep's jar in a list of paths or in a URL, or its artifact in a list of packages.
_BUILD = re.compile(
    r"(?:(?:^|[,/_])lockstep(-cuda12)?(?:-\d[^,/]*)?\.jar|dev\.lockstep:lockstep(-cuda12)?:)"
)


def configure(
    builder: SparkSession.Builder | None = None, *, cuda: int | None = None
) -> SparkSession.Builder:
    """Adds Lockstep's jar and plugin to those that the session would have, and returns the builder.

    Call it after your own `config` calls for jars, packages and plugins. `cuda` is the executors'
    version, 12 or 13. The default is 13, unless the settings already name a build.
    """
    # Imported late, so that jar() and discovery_script() work without PySpark.
    from pyspark.sql import SparkSession

    if cuda is not None:
        check_cuda(cuda)
    builder = SparkSession.builder if builder is None else builder
    if builder._options.get("spark.remote", os.environ.get("SPARK_REMOTE", "")).startswith("sc://"):
        raise RuntimeError(
            "A Spark Connect client cannot load Lockstep. Start the server with its jar and "
            "plugin, and leave out configure()."
        )
    _, added = added_settings(builder._options, cuda)
    return builder.config(map=dict(added))


def added_settings(given: Settings, cuda: int | None) -> tuple[Settings, Settings]:
    """Returns all that a session with these settings would have, and what Lockstep needs set.

    Where a setting would not do, it also puts the jar on the driver's class path.
    """
    from pyspark import SparkConf, SparkContext  # A Connect client may lack these.

    if "PYSPARK_GATEWAY_PORT" in os.environ:  # Under spark-submit, whose JVM is up.
        SparkContext._ensure_initialized()
    jvm = SparkContext._jvm
    outer = launch_settings() if jvm is None else dict(SparkConf().getAll())
    settings = {**outer, **given}
    listed = _build_in(",".join(settings.get(f"spark.jars{end}", "") for end in ("", ".packages")))
    loaded = None if jvm is None else _build_in(str(_plugin_url(jvm)))
    for present in (listed, loaded):
        if cuda is not None and present not in (None, cuda):
            raise RuntimeError(
                f"Asked for cuda={cuda}, but Spark already has the build for CUDA {present}. "
                "Take that out of its settings, and start a new Python process."
            )
    if SparkContext._active_spark_context is not None:
        if not has_lockstep(jvm):
            raise RuntimeError(
                "Spark is already running without Lockstep. Call spark.stop() first, or start it "
                f"with --jars {jar(cuda or 13)} --conf spark.plugins={PLUGIN}."
            )
        return settings, {}

    added = {} if listed else _add_jar(given, outer, str(jar(cuda or loaded or 13)), jvm)
    if PLUGIN not in settings.get("spark.plugins.defaultList", ""):
        added["spark.plugins"] = appended(settings.get("spark.plugins"), PLUGIN)
    return settings, added


def has_lockstep(jvm: Any) -> bool:
    return _plugin_url(jvm) is not None


def require_lockstep(jvm: Any) -> None:
    if not has_lockstep(jvm):
        raise RuntimeError(
            "This Spark session lacks Lockstep's jar. Start it with "
            "lockstep.configure(SparkSession.builder).getOrCreate()."
        )


def _add_jar(given: Settings, outer: Settings, ours: str, jvm: Any) -> Settings:
    settings = {**outer, **given}
    jars = appended(settings.get("spark.jars"), ours)
    # spark-submit adds packages to its list and expands globs. A builder's list would undo that.
    expands = jvm is None and ("spark.jars.packages" in settings or "*" in jars)
    if jvm is None:
        # A list in these arguments decides the driver's class path, whatever the builder says.
        if expands or re.search(r"--jars|spark\.jars=", os.environ.get("PYSPARK_SUBMIT_ARGS", "")):
            set_submit_jars(appended(outer.get("spark.jars"), jars))
    elif not has_lockstep(jvm):
        _loader(jvm).addURL(jvm.java.io.File(ours).toURI().toURL())
    return {"spark.jars": jars} if "spark.jars" in given or not expands else {}


def _loader(jvm: Any) -> Any:
    return jvm.java.lang.Thread.currentThread().getContextClassLoader()


def _plugin_url(jvm: Any) -> Any:
    return _loader(jvm).getResource(PLUGIN.replace(".", "/") + ".class")


def _build_in(text: str) -> int | None:
    found = _BUILD.search(text)
    return None if found is None else 12 if any(found.groups()) else 13


def appended(first: str | None, second: str) -> str:
    entries = (entry.strip() for entry in f"{first or ''},{second}".split(","))
    return ",".join(dict.fromkeys(filter(None, entries)))
