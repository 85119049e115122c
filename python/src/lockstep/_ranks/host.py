"""Runs collectives over arrays on the host, through memory that the executor maps too."""

from __future__ import annotations

import ctypes
import mmap
import os
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

from lockstep._errors import LockstepError
from lockstep._ranks.arrays import Range
from lockstep._ranks.channel import NOWHERE, Call, Channel, Place

# The most that one side of a call has. Two calls are under way at once, each with two sides.
_AREA_BYTES = 4 << 20

# Smaller pieces cost more in requests than the overlap of their copies saves.
_MIN_PIECE_BYTES = 512 << 10
_PIECES = 8
_WITH_PARTS = {"ALL_GATHER", "REDUCE_SCATTER", "ALL_TO_ALL", "GATHER", "SCATTER"}


class _Piece(NamedTuple):
    """Each part's elements from `first` on, with their places and their counts on both sides."""

    first: int
    source: Place
    target: Place
    sent: list[int]
    got: list[int]


class HostCalls:
    """A long call goes in pieces, so this process copies one while the executor sends another."""

    def __init__(self, channel: Channel, size: int) -> None:
        self._channel = channel
        self._size = size
        with ExitStack() as files:
            # A container's /dev/shm may be too small, and a disk's file would be written back.
            if hasattr(os, "memfd_create"):
                file = os.memfd_create("lockstep")
                files.callback(os.close, file)
                path = f"/proc/{os.getpid()}/fd/{file}"
            else:
                named = files.enter_context(tempfile.NamedTemporaryFile())
                file, path = named.fileno(), named.name
            os.ftruncate(file, 4 * _AREA_BYTES)
            self._memory = mmap.mmap(file, 0)
            channel.ask("MAP_HOST", text=path.encode())
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))

    def run(self, call: Call) -> None:
        longest = max(part.count for part in call.ranges)
        step = self._step(call, longest)
        if longest > step and _overlaps(call):
            call = replace(call, inputs=[_copy(part) for part in call.inputs])
        compares = longest > step or call.operation == "ALL_TO_ALL"
        agreed = self._compare(call, longest) if compares else lambda: longest
        # The first piece is copied while the ranks compare their lengths.
        piece = self._copy_in(call, 0, step, 0)
        pending: deque[_Piece] = deque()
        try:
            for number, first in enumerate(range(0, max(agreed(), 1), step)):
                if len(pending) == 2:
                    self._finish(call, pending.popleft())
                if number > 0:
                    piece = self._copy_in(call, first, step, number % 2)
                pending.append(self._start(call, piece))
            while pending:
                self._finish(call, pending.popleft())
        finally:
            for _ in pending:
                with suppress(ValueError, LockstepError):
                    self._channel.receive()

    def _step(self, call: Call, longest: int) -> int:
        """Returns how many elements of each part a piece has. It must be the same on all ranks."""
        parts = self._size if call.operation in _WITH_PARTS else 1
        width = parts * call.ranges[0].itemsize
        if call.operation == "ALL_TO_ALL":
            return _AREA_BYTES // width
        return min(_AREA_BYTES, max(_MIN_PIECE_BYTES, longest * width // _PIECES)) // width

    def _compare(self, call: Call, longest: int) -> Callable[[], int]:
        """Starts to compare the ranks' lengths, since the pieces of unlike calls could match.

        The function that it returns waits for that, and gives the longest part on any rank.
        """
        ends = (ctypes.c_int64 * 2)(longest, -longest)
        both = [Range(ctypes.addressof(ends), 2, "INT64", 8, None, ends)]
        if call.operation in ("SEND", "RECV"):
            sides = (both, []) if call.operation == "SEND" else ([], both)
            lengths = Call(call.operation, *sides, root=call.root)
        else:
            lengths = Call("ALL_REDUCE", both, both, "MAX")
        piece = self._start(lengths, self._copy_in(lengths, 0, 2, 1))

        def agreed() -> int:
            self._finish(lengths, piece)
            if {ends[0], -ends[1]} != {longest} and call.operation != "ALL_TO_ALL":
                other = -ends[1] if ends[0] == longest else ends[0]
                raise LockstepError(
                    f"The ranks made different calls: this one has {call.operation.lower()} of "
                    f"{longest} elements, and another has {other}."
                )
            return int(ends[0])

        return agreed

    def _copy_in(self, call: Call, first: int, step: int, turn: int) -> _Piece:
        """`turn` is 0 or 1, for the two calls that can be under way."""
        sent, got = _lengths(call.inputs, first, step), _lengths(call.outputs, first, step)
        offset = turn * 2 * _AREA_BYTES
        address = self._address + offset
        for part, count in zip(call.inputs, sent, strict=True):
            ctypes.memmove(address, part.address + first * part.itemsize, count * part.itemsize)
            address += count * part.itemsize
        source = (0, offset, sum(sent)) if sent else NOWHERE
        target = (0, offset + _AREA_BYTES, sum(got)) if got else NOWHERE
        return _Piece(first, source, source if call.outputs is call.inputs else target, sent, got)

    def _start(self, call: Call, piece: _Piece) -> _Piece:
        self._channel.start(call, piece.source, piece.target, piece.sent, piece.got)
        return piece

    def _finish(self, call: Call, piece: _Piece) -> None:
        self._channel.receive()
        address = self._address + piece.target[1]
        for part, count in zip(call.outputs, piece.got, strict=True):
            size = part.itemsize
            ctypes.memmove(part.address + piece.first * size, address, count * size)
            address += count * size

    def close(self) -> None:
        self._memory.close()


def _overlaps(call: Call) -> bool:
    """Returns whether an early piece of an output could overwrite a later piece of an input."""
    return any(
        0 < written.address - read.address < read.count * read.itemsize
        for read in call.inputs
        for written in call.outputs
    )


def _copy(part: Range) -> Range:
    memory = ctypes.create_string_buffer(part.count * part.itemsize)
    ctypes.memmove(memory, part.address, len(memory))
    return replace(part, address=ctypes.addressof(memory), owner=memory)


def _lengths(parts: Sequence[Range], first: int, step: int) -> list[int]:
    return [max(0, min(step, part.count - first)) for part in parts]
