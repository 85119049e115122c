"""Runs collectives over arrays on the GPU, which the executor opens by CUDA's IPC."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from lockstep._errors import LockstepError
from lockstep._ranks.arrays import LEGACY_STREAM, Range
from lockstep._ranks.channel import NOWHERE, Call, Channel, Place

_HANDLE_BYTES = 64
_MOST_OPEN = 64
_SWEEP_SECONDS = 0.05


class _Allocation(NamedTuple):
    id: int  # CUDA never gives it out again. It is 0 for memory that CUDA does not know.
    gpu: int
    has_handle: int
    start: int


# CUDA's numbers for those attributes.
_ATTRIBUTES = (c_int * 4)(7, 9, 10, 11)


class GpuCalls:
    """The executor works on an array in place. Only a list of arrays, or memory that has no handle,
    such as that of a stream-ordered pool, is first copied on the device."""

    def __init__(self, channel: Channel, gpu: int) -> None:
        self._channel = channel
        self._gpu = gpu
        self._cuda = ctypes.CDLL("libcuda.so.1")
        self._device, self._context = c_int(), c_void_p()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", byref(self._device), gpu)
        self._call("cuDevicePrimaryCtxRetain", byref(self._context), self._device)
        # The starts of the allocations that the executor has open, by id and least recent first.
        self._open: dict[int, int] = {}
        self._swept = 0.0
        # The address and the size of the copy of a call's input, and of its output.
        self._scratch = [(0, 0), (0, 0)]

    def run(self, call: Call) -> None:
        with self._current():
            self._sweep()
            for stream in {part.stream for part in call.ranges}:
                self._call("cuStreamSynchronize", c_void_p(stream))
            source, packed = self._place(call.inputs, 0)
            if packed:
                self._copy(call.inputs, packed, back=False)
            in_place = call.outputs is call.inputs
            target, packed = (source, packed) if in_place else self._place(call.outputs, 1)
            counts = ([part.count for part in side] for side in (call.inputs, call.outputs))
            self._channel.start(call, source, target, *counts)
            self._channel.receive()
            if packed:
                self._copy(call.outputs, packed, back=True)

    def release_freed(self) -> None:
        """Has the executor close the memory that its owner has freed since a call used it."""
        self._swept = 0.0
        with self._current():
            self._sweep()

    def _place(self, parts: Sequence[Range], side: int) -> tuple[Place, int]:
        """Returns where the executor finds a side, and that address if it is a copy."""
        filled = [part for part in parts if part.count > 0]
        if not filled:
            return (0, 0, 0) if parts else NOWHERE, 0
        owners = [self._allocation_of(part.address) for part in filled]
        if wrong := [owner.gpu for owner in owners if owner.gpu != self._gpu]:
            raise ValueError(
                f"The array is on GPU {wrong[0]}, and this rank has GPU {self._gpu}. "
                "Move it to comm.device."
            )
        count, itemsize = sum(part.count for part in filled), filled[0].itemsize
        address, owner = filled[0].address, owners[0]
        whole = filled[0].cut([part.count for part in filled])
        packed = 0
        if not owner.has_handle or any(
            (part.address, other) != (expected.address, owner)
            for part, expected, other in zip(filled, whole, owners, strict=True)
        ):
            address = packed = self._scratch_of(side, count * itemsize)
            owner = self._allocation_of(address)
        self._share(owner)
        return (owner.id, address - owner.start, count), packed

    def _share(self, allocation: _Allocation) -> None:
        if self._open.pop(allocation.id, None) is None:
            # A new allocation may lie where a freed one did, and CUDA opens no address twice.
            self.release_freed()
            if len(self._open) == _MOST_OPEN:
                self._withdraw(next(iter(self._open)))
            handle = ctypes.create_string_buffer(_HANDLE_BYTES)
            self._call("cuIpcGetMemHandle", handle, c_uint64(allocation.start))
            self._channel.ask("OPEN_GPU", allocation.id, text=handle.raw)
        self._open[allocation.id] = allocation.start

    def _sweep(self) -> None:
        """Memory that its owner has freed stays taken until the executor closes it."""
        if time.monotonic() - self._swept > _SWEEP_SECONDS:
            self._swept = time.monotonic()
            for known, start in list(self._open.items()):
                if self._allocation_of(start).id != known:
                    self._withdraw(known)

    def _withdraw(self, known: int) -> None:
        del self._open[known]
        self._channel.ask("CLOSE_GPU", known)

    def _scratch_of(self, side: int, size: int) -> int:
        address, capacity = self._scratch[side]
        if capacity < size:
            if address:
                known = self._allocation_of(address).id
                if known in self._open:
                    self._withdraw(known)
                self._scratch[side] = (0, 0)
                self._call("cuMemFree_v2", c_uint64(address))
            larger = c_uint64()
            self._call("cuMemAlloc_v2", byref(larger), c_size_t(size))
            self._scratch[side] = (larger.value, size)
        return self._scratch[side][0]

    def _copy(self, parts: Sequence[Range], address: int, *, back: bool) -> None:
        for part in parts:
            ends, size = [c_uint64(address), c_uint64(part.address)], part.count * part.itemsize
            if size > 0:
                self._call("cuMemcpyDtoD_v2", *(ends[::-1] if back else ends), c_size_t(size))
            address += size
        self._call("cuStreamSynchronize", c_void_p(LEGACY_STREAM))

    def _allocation_of(self, address: int) -> _Allocation:
        values = (c_uint64 * len(_ATTRIBUTES))()
        places = (c_void_p * len(values))(
            *(ctypes.addressof(values) + 8 * i for i in range(len(values)))
        )
        self._call("cuPointerGetAttributes", len(values), _ATTRIBUTES, places, c_uint64(address))
        return _Allocation(*values)

    @contextmanager
    def _current(self) -> Iterator[None]:
        self._call("cuCtxPushCurrent_v2", self._context)
        try:
            yield
        finally:
            self._call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def _call(self, name: str, *arguments: Any) -> None:
        if result := getattr(self._cuda, name)(*arguments):
            text = ctypes.c_char_p()
            self._cuda.cuGetErrorString(result, byref(text))
            raise LockstepError(f"{name} returned {result} ({(text.value or b'').decode()}).")

    def close(self) -> None:
        """The executor must have closed this worker's memory."""
        with self._current():
            for address, _ in self._scratch:
                if address:
                    self._call("cuMemFree_v2", c_uint64(address))
        self._call("cuDevicePrimaryCtxRelease_v2", self._device)
