"""What runs in Spark's Python worker. `PythonRank` is its other end."""

from __future__ import annotations

import json
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle

from lockstep._ranks.communicator import Communicator
from lockstep._ranks.pytorch import as_under_torchrun, free_cached_memory

_TRACEBACK_CHARS = 12_000  # The end matters most, and the driver keeps only the start of a message.
_BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class Worker:
    """Runs a rank's function. Without a schema for its output, it has one result."""

    function: Callable[[Communicator, Iterator[Any]], Any]
    input: pa.Schema
    output: pa.Schema | None
    torch: bool

    def __call__(self, inputs: Iterable[bytes]) -> Iterator[bytes]:
        messages = iter(inputs)
        welcome = json.loads(next(messages))
        batches = (pa.ipc.read_record_batch(pa.py_buffer(text), self.input) for text in messages)
        comm = Communicator(welcome)
        try:
            with as_under_torchrun(comm, welcome) if self.torch else nullcontext():
                result = self.function(comm, batches)
                if self.output is None:
                    yield cloudpickle.dumps(result)
                else:
                    yield from _encoded(result, self.output)
        except (Exception, SystemExit):
            text = traceback.format_exc().strip()
            if len(text) > _TRACEBACK_CHARS:
                text = f"{text[:1000]}\n...\n{text[1000 - _TRACEBACK_CHARS :]}"
            comm._fail(text)
            # The worker's state is in doubt, so it must not serve another task.
            raise
        comm._close()
        free_cached_memory()
        deque(messages, maxlen=0)


def _encoded(batches: Any, schema: pa.Schema) -> Iterator[bytes]:
    if isinstance(batches, pa.RecordBatch | pa.Table):
        batches = [batches]
    if not isinstance(batches, Iterable):
        raise TypeError(f"The function returned a {type(batches).__name__}. Yield Arrow batches.")
    for batch in batches:
        if not isinstance(batch, pa.RecordBatch | pa.Table):
            raise TypeError(f"The function gave a {type(batch).__name__}. Yield Arrow batches.")
        if sorted(batch.schema.names) != sorted(schema.names):
            raise ValueError(
                f"A batch has the columns {batch.schema.names}, but the schema has {schema.names}. "
                "Give them the same names."
            )
        table = pa.table(batch).select(schema.names).cast(schema)
        for piece in table.to_batches(max(1, _BATCH_BYTES * len(table) // max(1, table.nbytes))):
            if len(piece) > 0:
                yield piece.serialize().to_pybytes()


@dataclass(frozen=True)
class Decoder:
    """Turns the stored rows, each of which is a batch, into those batches."""

    schema: pa.Schema

    def __call__(self, stored: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for rows in stored:
            for cell in rows.column(0):
                # A copy, since Arrow needs its buffers aligned.
                yield pa.ipc.read_record_batch(pa.py_buffer(cell.as_py()), self.schema)
