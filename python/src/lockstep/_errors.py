"""The exception of a job that has failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class LockstepError(RuntimeError):
    """A job has failed: a rank raised, was lost, timed out, or made another call than its peers."""

    @property
    def rank(self) -> int | None:
        """The rank that failed first, or None if no single one did."""
        found = re.match(r"Rank (\d+) ", str(self))
        return int(found[1]) if found else None

    @property
    def traceback(self) -> str | None:
        """That rank's Python traceback, if its function raised."""
        found = re.search(r"Traceback \(most recent call last\):.*", str(self), re.S)
        return found[0] if found else None


@contextmanager
def raising_lockstep_errors(*, also_py4js: bool = False) -> Iterator[None]:
    """Turns the JVM's `LockstepException` into a `LockstepError`.

    With `also_py4js`, code that was written to catch a `Py4JJavaError` still catches it.
    """
    from py4j.protocol import Py4JJavaError

    try:
        yield
    except Py4JJavaError as error:
        java = error.java_exception
        if not _is_lockstep(java):
            raise
        if also_py4js:
            raise _estimator_error()(java.getMessage(), java) from None
        raise LockstepError(java.getMessage()) from None


def _is_lockstep(java: Any) -> bool:
    """It goes by names, since Py4J's own test uses a class loader that may lack the jar."""
    kind = java.getClass()
    while kind is not None and kind.getName() != "dev.lockstep.LockstepException":
        kind = kind.getSuperclass()
    return kind is not None


@cache
def _estimator_error() -> Any:
    from py4j.protocol import Py4JJavaError

    class EstimatorError(Py4JJavaError, LockstepError):  # type: ignore[misc]
        def __str__(self) -> str:
            return str(self.errmsg)

    return EstimatorError
