"""The collectives, under the names and in the order of arguments of torch.distributed."""

from __future__ import annotations

import ctypes
import math
import pickle
import threading
from collections.abc import Sequence
from typing import Any

from lockstep._ranks.arrays import ROCM_REFUSAL, Range, range_of
from lockstep._ranks.channel import Call, Channel
from lockstep._ranks.gpu import GpuCalls
from lockstep._ranks.host import HostCalls

_REDUCTIONS = {name: name for name in ("SUM", "PRODUCT", "MIN", "MAX")}
_REDUCTIONS |= {"PROD": "PRODUCT", "AVG": "AVERAGE"}


class Communicator:
    """One rank's handle on its job. It ends with the rank's function.

    Every rank must make the same calls in the same order, and each call returns when it is done.
    An array is contiguous, and is NumPy's or has DLPack or `__cuda_array_interface__`. Where a
    call has a part for each rank, pass a list of arrays, or one array to be cut into equal parts.
    `op` is "sum", "prod", "min", "max" or "avg".
    """

    rank: int
    """This rank, from 0."""
    size: int
    """The number of ranks."""
    backend: str
    """One of "nccl", "rccl" and "cpu"."""
    device: str
    """Either "cpu", or this rank's GPU as PyTorch names it, such as "cuda:1"."""
    attempt: int
    """How many earlier attempts of this job were lost."""

    def __init__(self, welcome: dict[str, Any]) -> None:
        """Only Lockstep makes one."""
        self.rank, self.size = welcome["rank"], len(welcome["hosts"])
        self.backend, self.attempt = welcome["backend"], welcome["attempt"]
        self._ordinal: int = welcome["gpu"]
        self.device = "cpu" if self._ordinal < 0 else f"cuda:{self._ordinal}"
        self._most_bytes: int = welcome["maxObjectSize"]
        self._lock = threading.RLock()
        self._channel = Channel(welcome)
        self._host = HostCalls(self._channel, self.size)
        self._gpu: GpuCalls | None = None

    def all_reduce(self, array: Any, op: Any = "sum") -> None:
        """Replaces each element with its reduction over all ranks."""
        data = [range_of(array, writes=True)]
        self._run(Call("ALL_REDUCE", data, data, _reduction(op)))

    def reduce(self, array: Any, dst: int, op: Any = "sum") -> None:
        """Replaces the elements of rank `dst` with their reduction. The others' stay."""
        gets = self._is(dst)
        data = [range_of(array, writes=gets)]
        self._run(Call("REDUCE", data, data if gets else [], _reduction(op), dst))

    def broadcast(self, array: Any, src: int = 0) -> None:
        """Replaces every rank's elements with those of rank `src`."""
        sends = self._is(src)
        data = [range_of(array, writes=not sends)]
        self._run(Call("BROADCAST", data if sends else [], [] if sends else data, root=src))

    def all_gather(self, output: Any, array: Any) -> None:
        """Fills part i of `output` with the array of rank i. A list's lengths may differ."""
        parts, own = self._parts(output, True), range_of(array, writes=False)
        _check_part(parts[self.rank], own)
        self._run(Call("ALL_GATHER", [own], parts, unequal=_differ(parts)))

    def reduce_scatter(self, output: Any, input: Any, op: Any = "sum") -> None:
        """Fills `output` with the reduction of all ranks' parts that have this rank's number."""
        parts, own = self._parts(input, False), range_of(output, writes=True)
        _check_part(parts[self.rank], own)
        self._run(Call("REDUCE_SCATTER", parts, [own], _reduction(op), unequal=_differ(parts)))

    def all_to_all(self, output: Any, input: Any) -> None:
        """Sends part i of `input` to rank i, and fills part i of `output` from rank i.

        Two lists may have arrays of any lengths, each the same as at its other end.
        """
        self._exchange(self._parts(output, True), self._parts(input, False))

    def all_to_all_single(
        self,
        output: Any,
        input: Any,
        output_split_sizes: Sequence[int] | None = None,
        input_split_sizes: Sequence[int] | None = None,
    ) -> None:
        """Is `all_to_all` for two arrays, whose parts have so many rows."""
        self._exchange(
            self._rows(output, True, output_split_sizes),
            self._rows(input, False, input_split_sizes),
        )

    all_gather_into_tensor = all_gather
    reduce_scatter_tensor = reduce_scatter

    def gather(self, array: Any, gather_list: Any = None, dst: int = 0) -> None:
        """On rank `dst`, fills part i of `gather_list` with the array of rank i."""
        own = range_of(array, writes=False)
        self._run(Call("GATHER", [own], self._roots(gather_list, True, own, dst), root=dst))

    def scatter(self, array: Any, scatter_list: Any = None, src: int = 0) -> None:
        """Fills the array of rank i with part i of the `scatter_list` of rank `src`."""
        own = range_of(array, writes=True)
        self._run(Call("SCATTER", self._roots(scatter_list, False, own, src), [own], root=src))

    def send(self, array: Any, dst: int) -> None:
        """Sends to a rank. It may wait for that rank's `recv`, so sends must form no circle."""
        self._check_peer(dst)
        self._run(Call("SEND", [range_of(array, writes=False)], [], root=dst))

    def recv(self, array: Any, src: int) -> None:
        """Fills an array with what a rank sends, which must have its type and length."""
        self._check_peer(src)
        self._run(Call("RECV", [], [range_of(array, writes=True)], root=src))

    def barrier(self) -> None:
        """Waits until every rank has made this call."""
        with self._lock:
            self._channel.ask("BARRIER")
            if self._gpu is not None:
                self._gpu.release_freed()

    def all_gather_object(self, object_list: list[Any], obj: Any) -> None:
        """Fills a list that has a place for each rank with copies of the ranks' objects."""
        self._check_length(object_list)
        own = self._pickled(obj)
        with self._lock:
            lengths = (ctypes.c_int64 * self.size)()
            self.all_gather(_Buffer(lengths), _Buffer(ctypes.c_int64(len(own))))
            texts = [bytearray(length) for length in lengths]
            self.all_gather([_Buffer(text) for text in texts], _Buffer(own))
        object_list[:] = map(pickle.loads, texts)

    def broadcast_object_list(self, object_list: list[Any], src: int = 0) -> None:
        """Replaces every rank's objects with copies of those of rank `src`."""
        text = self._pickled(list(object_list)) if self._is(src) else bytearray()
        with self._lock:
            length = ctypes.c_int64(len(text))
            self.broadcast(_Buffer(length), src)
            text = text or bytearray(length.value)
            self.broadcast(_Buffer(text), src)
        if not self._is(src):
            object_list[:] = pickle.loads(text)

    def gather_object(
        self, obj: Any, object_gather_list: list[Any] | None = None, dst: int = 0
    ) -> None:
        """On rank `dst`, fills a list that has a place for each rank with the ranks' objects."""
        if self._is(dst):
            self._check_length(object_gather_list)
        got = self._exchange_objects({dst: obj})
        if self._is(dst) and object_gather_list is not None:
            object_gather_list[:] = got

    def scatter_object_list(
        self,
        scatter_object_output_list: list[Any],
        scatter_object_input_list: Sequence[Any] | None = None,
        src: int = 0,
    ) -> None:
        """Makes object i of rank `src` the first of the output list of rank i."""
        objects = scatter_object_input_list or [] if self._is(src) else []
        if self._is(src):
            self._check_length(objects)
        scatter_object_output_list[:1] = self._exchange_objects(dict(enumerate(objects)))

    def send_object_list(self, object_list: Sequence[Any], dst: int) -> None:
        """Sends copies of some objects to a rank."""
        text = self._pickled(list(object_list))
        with self._lock:
            self.send(_Buffer(ctypes.c_int64(len(text))), dst)
            self.send(_Buffer(text), dst)

    def recv_object_list(self, object_list: list[Any], src: int) -> None:
        """Replaces a list's objects with those that a rank sends."""
        with self._lock:
            length = ctypes.c_int64()
            self.recv(_Buffer(length), src)
            text = bytearray(length.value)
            self.recv(_Buffer(text), src)
        object_list[:] = pickle.loads(text)

    def save_checkpoint(self, state: Any) -> None:
        """Saves an object for every rank of a later attempt, in place of the one before."""
        text = bytes(self._pickled(state))
        with self._lock:
            self._channel.ask("SAVE_CHECKPOINT", text=text)

    def checkpoint(self) -> Any:
        """Returns what earlier attempts saved last, or None."""
        with self._lock:
            text = self._channel.ask("CHECKPOINT")
        return pickle.loads(text) if text else None

    def _await_peers(self) -> None:
        with self._lock:
            self._channel.ask("AWAIT_PEERS")

    def _fail(self, traceback: str) -> None:
        """Returns once the driver knows, so no peer's error about this worker can come first."""
        with self._lock:
            self._channel.ask("FAIL", text=traceback.encode(errors="replace"))

    def _close(self) -> None:
        with self._lock:
            self._channel.close()
            self._host.close()
            if self._gpu is not None:
                self._gpu.close()

    def _run(self, call: Call) -> None:
        if len({part.type for part in call.ranges}) > 1:
            types = ", ".join(sorted({part.type.lower() for part in call.ranges}))
            raise TypeError(f"The arrays of one call have the types {types}. Give them one.")
        on_host = {part.stream is None for part in call.ranges}
        if len(on_host) > 1 or (on_host == {False} and self._ordinal < 0):
            raise ValueError(f"Some arrays are on another device. Move all to {self.device}.")
        if on_host == {False} and self.backend == "rccl":
            raise TypeError(ROCM_REFUSAL)
        with self._lock:
            self._channel.check_open()
            if True in on_host:
                self._host.run(call)
            else:
                self._gpu = self._gpu or GpuCalls(self._channel, self._ordinal)
                self._gpu.run(call)

    def _exchange(self, got: list[Range], sent: list[Range]) -> None:
        _check_part(got[self.rank], sent[self.rank])
        # Another rank's parts may be unequal even if this one's are not.
        self._run(Call("ALL_TO_ALL", sent, got, unequal=True))

    def _exchange_objects(self, by_rank: dict[int, Any]) -> list[Any]:
        """Returns what the ranks sent to this one, in their order."""
        sent = [
            self._pickled(by_rank[i]) if i in by_rank else bytearray() for i in range(self.size)
        ]
        lengths = (ctypes.c_int64 * self.size)(*map(len, sent))
        with self._lock:
            self.all_to_all(_Buffer(lengths), _Buffer(lengths))
            got = [bytearray(length) for length in lengths]
            self.all_to_all([_Buffer(text) for text in got], [_Buffer(text) for text in sent])
        return [pickle.loads(text) for text in got if text]

    def _parts(self, arrays: Any, writes: bool) -> list[Range]:
        if isinstance(arrays, list | tuple):
            self._check_length(arrays)
            return [range_of(array, writes=writes) for array in arrays]
        whole = range_of(arrays, writes=writes)
        if whole.count % self.size != 0:
            raise ValueError(
                f"An array of {whole.count} elements has no equal parts for {self.size} ranks. "
                "Pad it, or pass a list of arrays."
            )
        return whole.cut([whole.count // self.size] * self.size)

    def _rows(self, array: Any, writes: bool, rows: Sequence[int] | None) -> list[Range]:
        whole = range_of(array, writes=writes)
        length, *rest = whole.shape or (1,)
        if rows is None or len(rows) == 0:
            if length % self.size != 0:
                raise ValueError(
                    f"An array of {length} rows has no equal parts for {self.size} ranks. "
                    "Pad it, or pass the sizes of its parts."
                )
            rows = [length // self.size] * self.size
        self._check_length(rows)
        if min(rows) < 0 or sum(rows) != length:
            raise ValueError(f"The sizes {list(rows)} must add up to the array's {length} rows.")
        return whole.cut([int(count) * math.prod(rest) for count in rows])

    def _roots(self, arrays: Any, writes: bool, own: Range, root: int) -> list[Range]:
        parts = self._parts(arrays, writes) if self._is(root) else []
        for part in parts:
            _check_part(part, own)
        return parts

    def _is(self, rank: int) -> bool:
        if rank not in range(self.size):
            raise ValueError(f"There is no rank {rank!r}. Use one from 0 to {self.size - 1}.")
        return rank == self.rank

    def _check_peer(self, rank: int) -> None:
        if self._is(rank):
            raise ValueError(f"Rank {rank} cannot send to itself. Copy the array.")

    def _check_length(self, items: Sequence[Any] | None) -> None:
        if items is None or len(items) != self.size:
            raise ValueError(f"The list must have one item for each of the {self.size} ranks.")

    def _pickled(self, value: Any) -> bytearray:
        from pyspark import cloudpickle

        text = cloudpickle.dumps(value)
        if len(text) > self._most_bytes:
            raise ValueError(
                f"The object takes {len(text)} bytes, and the limit is {self._most_bytes}. "
                "Send arrays, or raise spark.lockstep.maxObjectSize."
            )
        return bytearray(text)


class _Buffer:
    """Shows a bytearray, or ctypes' integers of 64 bits, as an array."""

    def __init__(self, memory: Any) -> None:
        size = 1 if isinstance(memory, bytearray) else 8
        self._bytes = (ctypes.c_char * memoryview(memory).nbytes).from_buffer(memory)
        self.__array_interface__ = {
            "data": (ctypes.addressof(self._bytes), False),
            "shape": (len(self._bytes) // size,),
            "typestr": f"=i{size}",
        }


def _reduction(op: Any) -> str:
    """It also takes torch.distributed's `ReduceOp`."""
    name = str(getattr(op, "name", op)).upper()
    if name not in _REDUCTIONS:
        raise ValueError(f"There is no op {op!r}. Use sum, prod, min, max or avg.")
    return _REDUCTIONS[name]


def _differ(parts: list[Range]) -> bool:
    return len({part.count for part in parts}) > 1


def _check_part(part: Range, own: Range) -> None:
    if part.count != own.count:
        raise ValueError(
            f"A part has {part.count} elements, but its other end on this rank has {own.count}. "
            "Give them one length."
        )
