"""A worker's end of the socket to its executor. `WorkerChannel` there has the format."""

from __future__ import annotations

import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lockstep._errors import LockstepError
from lockstep._ranks.arrays import Range

_VERSION = 1
_REFUSED = 1
_SIZES = struct.Struct("=2q")

# The region, the offset in bytes and the count of some elements that the executor can reach.
Place = tuple[int, int, int]
NOWHERE: Place = (-1, 0, 0)


@dataclass(frozen=True, slots=True)
class Call:
    """A collective. A side has a range for each of its parts, or none on a rank that lacks it."""

    operation: str
    inputs: Sequence[Range]
    outputs: Sequence[Range]
    reduction: str = "SUM"
    root: int = 0
    unequal: bool = False  # Whether the executor needs the lengths of the parts.

    @property
    def ranges(self) -> list[Range]:
        return [*self.inputs, *self.outputs]


class Channel:
    """Each request gets one reply, in order. Not thread safe."""

    def __init__(self, welcome: dict[str, Any]) -> None:
        if welcome["version"] != _VERSION:
            raise RuntimeError("The jar and the Python package differ. Use those of one release.")
        self._codes = {
            name: code
            for names in ("operations", "types", "reductions")
            for code, name in enumerate(welcome[names])
        }
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(None)  # The executor has the deadlines.
        self._socket.connect(welcome["socket"])
        self._socket.sendall(welcome["secret"].encode())
        self._replies = self._socket.makefile("rb")

    def ask(self, operation: str, *words: int, text: bytes = b"") -> bytes:
        self._send([self._codes[operation], *words], text)
        return self.receive()

    def start(
        self, call: Call, source: Place, target: Place, sent: Sequence[int], got: Sequence[int]
    ) -> None:
        """Requests a collective, whose sides have parts of these lengths."""
        codes = [
            self._codes[name] for name in (call.operation, call.ranges[0].type, call.reduction)
        ]
        counts = {"ALL_GATHER": got, "REDUCE_SCATTER": sent}.get(call.operation, [*sent, *got])
        self._send([*codes, call.root, *source, *target, *(counts if call.unequal else ())], b"")

    def receive(self) -> bytes:
        sizes = self._replies.read(_SIZES.size)
        if len(sizes) < _SIZES.size:
            raise LockstepError("The executor has ended this rank.")
        status, length = _SIZES.unpack(sizes)
        text = self._replies.read(length)
        if status != 0:
            raise (ValueError if status == _REFUSED else LockstepError)(text.decode())
        return text

    def close(self) -> None:
        """Returns once the executor has let go of this worker's memory."""
        with self._socket, self._replies:
            self._send([], b"")
            self._replies.read()

    def check_open(self) -> None:
        if self._replies.closed:
            raise RuntimeError("The rank has ended. Use its communicator only inside its function.")

    def _send(self, words: Sequence[int], text: bytes) -> None:
        self.check_open()
        self._socket.sendall(
            struct.pack(f"={len(words) + 2}q", len(words), len(text), *words) + text
        )
