"""Frees the rows that a grid of fits has shared."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class SharedFitsIterator(Iterator[T]):
    """The iterator of `fitMultiple`, which closes the JVM's `SharedFits` after the last fit.

    Several threads may take fits at once, which rules out a generator.
    """

    def __init__(self, fits: Iterator[T], count: int, shared_fits: Any) -> None:
        self._fits = fits
        self._left = count
        self._shared_fits = shared_fits
        self._lock = threading.Lock()
        weakref.finalize(self, _close, shared_fits)

    def __next__(self) -> T:
        failed = True
        try:
            fit = next(self._fits)
            failed = False
            return fit
        finally:
            with self._lock:
                self._left -= 1
                ends = failed or self._left <= 0
            if ends:
                _close(self._shared_fits)


def _close(shared_fits: Any) -> None:
    from py4j.protocol import Py4JError  # Here, since a Connect client may lack Py4J.

    with suppress(Py4JError, ConnectionError):  # Spark has gone, and the rows with it.
        shared_fits.close()
