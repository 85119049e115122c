"""Shows the user's line in Spark's list of jobs.

PySpark's own helper, `SCCallSiteSync`, names a line of the thread pool when a validator fits, and
is not thread safe. The stack is read only for this label, and never decides what a fit does.
"""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark import SparkContext

_LIBRARIES = {"lockstep", "pyspark", "contextlib", "multiprocessing", "concurrent", "threading"}
_DEPTH = 20  # Spark's default for the long form.


@contextmanager
def call_site(context: SparkContext, action: str) -> Iterator[None]:
    """Sets the call site of this thread's jobs, and then restores the one from before."""
    frames = _user_frames(threading.get_ident())
    site = {}
    if frames:
        site["callSite.short"] = f"{action} at {frames[0].filename}:{frames[0].lineno}"
        site["callSite.long"] = "\n".join(f"{f.name}({f.filename}:{f.lineno})" for f in frames)
    before = {key: context.getLocalProperty(key) for key in site}
    try:
        for key, text in site.items():
            context.setLocalProperty(key, text)
        yield
    finally:
        for key, old in before.items():
            context.setLocalProperty(key, old)  # type: ignore[arg-type]  # None removes it.


def _user_frames(thread: int) -> list[traceback.FrameSummary]:
    """Returns the stack from the user's innermost line, in this thread or in one that awaits it."""
    stacks = {key: list(traceback.walk_stack(top)) for key, top in sys._current_frames().items()}
    theirs = list(dropwhile(lambda step: _is_library(step[0]), stacks[thread]))
    if theirs:
        return traceback.StackSummary.extract(iter(theirs), limit=_DEPTH, lookup_lines=False)
    for other, stack in stacks.items():
        if any(thread in _pool_threads(frame) for frame, _ in stack):
            return _user_frames(other)
    return []


def _pool_threads(frame: FrameType) -> list[int]:
    """PySpark's validators and OneVsRest fit in a pool, whose stacks lack the user's line."""
    if not (_module(frame).startswith("pyspark.ml.") and frame.f_code.co_name == "_fit"):
        return []
    return [thread.ident for thread in getattr(frame.f_locals.get("pool"), "_pool", [])]


def _is_library(frame: FrameType) -> bool:
    return _module(frame).partition(".")[0] in _LIBRARIES


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
