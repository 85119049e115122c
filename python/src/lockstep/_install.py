"""Runs unchanged PySpark code on Lockstep.

It replaces methods of PySpark's classes, and not the classes. So it also reaches what was imported
or made earlier, and nothing that is saved or pickled can name Lockstep.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from lockstep._files import check_cuda
from lockstep._session import added_settings, appended

_CONNECT_BACKENDS = "spark.connect.ml.backend.classes"

_installed = False
_cuda: int | None = None


def install(*, cuda: int | None = None) -> None:
    """Makes `pyspark.ml` run on Lockstep in this process, wherever `lockstep.ml` has a drop-in.

    Call it before Spark starts, so that it can add the jar and the plugin. `cuda` is as for
    `configure`. The setting `spark.lockstep.accelerate=false` turns it off.
    """
    global _installed, _cuda
    # Imported late, so that jar() and discovery_script() work without PySpark.
    import pyspark

    from lockstep._replacements import replacements

    if cuda is not None:
        check_cuda(cuda)
        _cuda = cuda
    context: Any = getattr(pyspark, "SparkContext", None)  # A Connect client may lack it.
    if context is not None and context._active_spark_context is not None:
        added_settings({}, _cuda)  # Fails if that Spark lacks Lockstep.
    if _installed:
        return
    _installed = True
    if context is not None:
        _replace(context, "__init__", _start_context)
    for owner, name, replacement in replacements():
        _replace(owner, name, replacement)


def _replace(owner: type, name: str, replacement: Callable[..., Any]) -> None:
    """Sends a method's calls to the replacement, which gets the old method as a first argument."""
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def method(*args: Any, **kwargs: Any) -> Any:
        return replacement(stock, *args, **kwargs)

    setattr(owner, name, method)


def _start_context(stock: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """Every way to start a session ends in this constructor, with the settings complete."""
    from pyspark import SparkConf

    from lockstep._acceleration import is_on_in

    call = inspect.signature(stock).bind(*args, **kwargs)
    if call.arguments.get("jsc") is None:
        conf = call.arguments["conf"] = call.arguments.get("conf") or SparkConf()
        given = dict(conf.getAll())
        settings, added = added_settings(given, _cuda)
        if not is_on_in(settings):
            # The jar stays, which does nothing until the session turns the setting on.
            added.pop("spark.plugins", None)
        if "SparkConnectPlugin" in settings.get("spark.plugins", ""):
            backend = "dev.lockstep.connect.LockstepBackend"
            added[_CONNECT_BACKENDS] = appended(settings.get(_CONNECT_BACKENDS), backend)
        conf.setAll(list(added.items()))
    stock(*call.args, **call.kwargs)
