"""Finds the memory of an array, from NumPy's interface, DLPack or CUDA's array interface."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

# By the kind, as DLPack numbers it, and the bits.
_TYPES = {
    (0, 8): "INT8",
    (0, 32): "INT32",
    (0, 64): "INT64",
    (1, 8): "UINT8",
    (1, 32): "UINT32",
    (1, 64): "UINT64",
    (2, 16): "FLOAT16",
    (2, 32): "FLOAT32",
    (2, 64): "FLOAT64",
    (4, 16): "BFLOAT16",
    (10, 8): "FLOAT8_E4M3",
    (12, 8): "FLOAT8_E5M2",
}
_KINDS = {"i": 0, "u": 1, "f": 2}
_OWN_ORDERS = "|=" + ("<" if sys.byteorder == "little" else ">")
_HOST_DEVICES = (1, 3)  # Plain and pinned memory.
_ROCM_DEVICE = 10
_CUDA_DEVICES = (2, 13)  # Device and managed memory.

ROCM_REFUSAL = (
    "The rccl backend lacks Python's collectives over arrays on the GPU. "
    "Move the array to the CPU, or use torch.distributed."
)
LEGACY_STREAM = 1


@dataclass(frozen=True, slots=True)
class Range:
    """Consecutive elements. `stream` is None on the host, and else has the work that they await."""

    address: int
    count: int
    type: str
    itemsize: int
    stream: int | None
    owner: object  # It keeps the memory alive.
    shape: Sequence[int] = ()  # Of the whole array.

    def cut(self, counts: Sequence[int]) -> list[Range]:
        parts, address = [], self.address
        for count in counts:
            parts.append(replace(self, address=address, count=count))
            address += count * self.itemsize
        return parts


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    ]


class _VersionedTensor(ctypes.Structure):
    _fields_ = [("header", ctypes.c_uint64 * 3), ("flags", ctypes.c_uint64), ("tensor", _Tensor)]


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def range_of(array: Any, *, writes: bool) -> Range:
    if interface := getattr(array, "__array_interface__", None):
        return _from_interface(array, interface, None, writes)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        # PyTorch exports no tensor that has a gradient, or whose GPU is not the current one.
        with torch.cuda.device(array.device) if array.is_cuda else nullcontext():
            return _from_dlpack(array.detach(), writes)
    if hasattr(array, "__dlpack__"):
        return _from_dlpack(array, writes)
    if interface := getattr(array, "__cuda_array_interface__", None):
        return _from_interface(array, interface, interface.get("stream") or LEGACY_STREAM, writes)
    raise TypeError(
        f"A collective cannot take a {type(array).__name__}. Pass a NumPy array, or one with "
        "DLPack or __cuda_array_interface__. The methods for objects take anything else."
    )


def _from_interface(array: Any, interface: Any, stream: int | None, writes: bool) -> Range:
    order, kind = interface["typestr"][:2]
    known = order in _OWN_ORDERS and kind in _KINDS
    itemsize = int(interface["typestr"][2:]) if known else 0
    name = _type_name(array, _KINDS.get(kind, -1), 8 * itemsize)
    address, read_only = interface["data"]
    # A NumPy scalar shows a copy of itself.
    read_only = read_only or "__ref" in interface
    shape = interface["shape"]
    _check(shape, interface.get("strides"), itemsize, writes and read_only)
    return Range(address, math.prod(shape), name, itemsize, stream, (array, interface), shape)


def _from_dlpack(array: Any, writes: bool) -> Range:
    device = array.__dlpack_device__()[0]
    if device == _ROCM_DEVICE:
        raise TypeError(ROCM_REFUSAL)
    if device not in _HOST_DEVICES + _CUDA_DEVICES:
        raise TypeError(
            f"The array is on DLPack's device {device!r}. Move it to the CPU or to CUDA."
        )
    # The producer makes this stream wait for its current one.
    stream = LEGACY_STREAM if device in _CUDA_DEVICES else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # A producer from before DLPack 1.0.
        capsule = array.__dlpack__(stream=stream)
    kind = _capsule_name(capsule)
    pointer = _capsule_pointer(capsule, kind)
    versioned = _VersionedTensor.from_address(pointer) if kind.endswith(b"versioned") else None
    tensor = versioned.tensor if versioned else _Tensor.from_address(pointer)
    name = _type_name(array, tensor.kind, tensor.bits if tensor.lanes == 1 else 0)
    shape = tensor.shape[: tensor.ndim]
    strides = tensor.strides[: tensor.ndim] if tensor.strides else None
    # The two flags say that it is read-only, or a copy. Arrow sets none, but is immutable.
    read_only = versioned.flags & 3 != 0 if versioned else type(array).__module__ == "pyarrow.lib"
    _check(shape, strides, 1, writes and read_only)
    return Range(
        tensor.data + tensor.offset,
        math.prod(shape),
        name,
        tensor.bits // 8,
        stream,
        capsule,
        shape,
    )


def _type_name(array: Any, kind: int, bits: int) -> str:
    if (kind, bits) not in _TYPES:
        raise TypeError(
            f"A collective cannot take the type {getattr(array, 'dtype', 'of this array')}. "
            f"Convert it to one of {', '.join(_TYPES.values()).lower()}, in the host's byte order."
        )
    return _TYPES[kind, bits]


def _check(shape: Sequence[int], strides: Sequence[int] | None, step: int, refuses: bool) -> None:
    if refuses:
        raise ValueError("The array is read-only, but the call writes to it. Pass a copy.")
    for length, stride in zip(reversed(shape), reversed(strides or ()), strict=False):
        if length > 1 and stride != step and 0 not in shape:
            raise ValueError(
                f"The array of shape {tuple(shape)} is not contiguous. Pass "
                "np.ascontiguousarray(array) or tensor.contiguous()."
            )
        step *= length
