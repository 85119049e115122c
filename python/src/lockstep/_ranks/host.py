"""Runs collectives over arrays on the host, through memory that the executor maps too."""

from __future__ import annotations

import ctypes
import mmap
import os
import tempfile
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from lockstep._errors import LockstepError
from lockstep._ranks.arrays import Range
from lockstep._ranks.channel import NOWHERE, Call, Channel, Place

# The most that one side of a call has. Two calls are under way at once, each with two sides.
_AREA_BYTES = 4 << 20

# Smaller pieces cost more in requests than the overlap of their copies saves.
_MIN_PIECE_BYTES = 512 << 10
_PIECES = 8
_WITH_PARTS = {"ALL_GATHER", "REDUCE_SCATTER", "ALL_TO_ALL", "GATHER", "SCATTER"}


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
        if longest > self._step(call, longest) or call.operation == "ALL_TO_ALL":
            longest = self._agree(call, longest)
        step = self._step(call, longest)
        if longest > step and _overlaps(call):
            call = replace(call, inputs=[_copy(part) for part in call.inputs])
        pending: deque[tuple[int, Place, list[int]]] = deque()
        try:
            for number, first in enumerate(range(0, max(longest, 1), step)):
                if len(pending) == 2:
                    self._finish(call, *pending.popleft())
                pending.append(self._start(call, first, step, number % 2 * 2 * _AREA_BYTES))
            while pending:
                self._finish(call, *pending.popleft())
        finally:
            for _ in pending:
                with suppress(ValueError, LockstepError):
                    self._channel.receive()

    def _step(self, call: Call, longest: int) -> int:
        """Returns how many elements of each part a piece has."""
        parts = self._size if call.operation in _WITH_PARTS else 1
        width = parts * call.ranges[0].itemsize
        return min(_AREA_BYTES, max(_MIN_PIECE_BYTES, longest * width // _PIECES)) // width

    def _agree(self, call: Call, longest: int) -> int:
        """Returns the longest part on any rank. The pieces of unlike calls could match."""
        ends = (ctypes.c_int64 * 2)(longest, -longest)
        both = [Range(ctypes.addressof(ends), 2, "INT64", 8, None, ends)]
        if call.operation in ("SEND", "RECV"):
            sides = (both, []) if call.operation == "SEND" else ([], both)
            self.run(Call(call.operation, *sides, root=call.root))
        else:
            self.run(Call("ALL_REDUCE", both, both, "MAX"))
        if {ends[0], -ends[1]} != {longest} and call.operation != "ALL_TO_ALL":
            other = -ends[1] if ends[0] == longest else ends[0]
            raise LockstepError(
                f"The ranks made different calls: this one has {call.operation.lower()} of "
                f"{longest} elements, and another has {other}."
            )
        return int(ends[0])

    def _start(
        self, call: Call, first: int, step: int, offset: int
    ) -> tuple[int, Place, list[int]]:
        sent, got = _lengths(call.inputs, first, step), _lengths(call.outputs, first, step)
        address = self._address + offset
        for part, count in zip(call.inputs, sent, strict=True):
            ctypes.memmove(address, part.address + first * part.itemsize, count * part.itemsize)
            address += count * part.itemsize
        source = (0, offset, sum(sent)) if sent else NOWHERE
        target = (0, offset + _AREA_BYTES, sum(got)) if got else NOWHERE
        target = source if call.outputs is call.inputs else target
        self._channel.start(call, source, target, sent, got)
        return first, target, got

    def _finish(self, call: Call, first: int, target: Place, got: list[int]) -> None:
        self._channel.receive()
        address = self._address + target[1]
        for part, count in zip(call.outputs, got, strict=True):
            ctypes.memmove(part.address + first * part.itemsize, address, count * part.itemsize)
            address += count * part.itemsize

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
