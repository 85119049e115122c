"""The driver's side of a job."""

from __future__ import annotations

import pickle
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from lockstep._call_site import call_site
from lockstep._errors import raising_lockstep_errors
from lockstep._ranks.communicator import Communicator
from lockstep._session import require_lockstep

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark import SparkContext
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StructType

R = TypeVar("R")

_shipped: WeakSet[SparkContext] = WeakSet()
_shipping = threading.Lock()


def run(
    df: DataFrame,
    function: Callable[[Communicator, Iterator[pa.RecordBatch]], R],
    *,
    ranks: int | None = None,
    options: Mapping[str, object] | None = None,
    torch: bool = False,
) -> list[R]:
    """Calls `function(comm, batches)` on every rank now, and returns the results by rank.

    `batches` are the rank's rows. `ranks` is by default one for each executor GPU, or without GPUs
    one for each executor. `options` is a dict such as {"timeout": "1m"}. With `torch`, the function
    can call `torch.distributed.init_process_group()` as under torchrun.

    Raises `LockstepError` if any rank fails.
    """
    job, worker = _prepare(df, function, None, ranks, options, torch)
    with call_site(df.sparkSession.sparkContext, "run"), raising_lockstep_errors():
        return [pickle.loads(result) for result in job.run(worker)]


def map_in_arrow(
    df: DataFrame,
    function: Callable[[Communicator, Iterator[pa.RecordBatch]], Iterable[pa.RecordBatch]],
    schema: StructType | str,
    *,
    ranks: int | None = None,
    options: Mapping[str, object] | None = None,
    torch: bool = False,
) -> DataFrame:
    """Is `run` for a function that yields Arrow batches, and returns their rows in rank order.

    The job runs now. Its rows are stored on the executors, or in Spark's checkpoint directory.
    """
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.types import to_arrow_schema

    from lockstep._ranks.worker import Decoder

    session = df.sparkSession
    fields = session.createDataFrame([], schema).schema
    output = to_arrow_schema(fields)
    job, worker = _prepare(df, function, output, ranks, options, torch)
    with call_site(session.sparkContext, "map_in_arrow"), raising_lockstep_errors():
        stored = DataFrame(job.store(worker), session)
    return stored.mapInArrow(Decoder(output), fields)


def _prepare(
    df: DataFrame,
    function: Any,
    output: pa.Schema | None,
    ranks: int | None,
    options: Mapping[str, object] | None,
    torch: bool,
) -> tuple[Any, Any]:
    """Returns the JVM's job, and the RDD through which its ranks run the function."""
    from pyspark import RDD
    from pyspark.serializers import NoOpSerializer

    from lockstep._ranks.worker import Worker

    if type(df).__module__.startswith("pyspark.sql.connect"):
        raise TypeError("Spark Connect cannot run a Lockstep job. Use a classic session.")
    if not hasattr(df, "_jdf") or not callable(function):
        raise TypeError("Pass a PySpark DataFrame, and then a function of comm and batches.")
    context = df.sparkSession.sparkContext
    jvm: Any = context._jvm
    require_lockstep(jvm)
    texts = {key: str(value) for key, value in (options or {}).items()}
    job = jvm.dev.lockstep.internal.spark.python.PythonJob(df._jdf, int(ranks or 0), texts)
    _ship_package(context)
    worker = Worker(function, _schema_of_batches(df), output, torch)
    mapped: Any = RDD(job.feed(), context, NoOpSerializer()).mapPartitions(worker)
    mapped._bypass_serializer = True
    return job, mapped._jrdd


def _schema_of_batches(df: DataFrame) -> pa.Schema:
    """The batches carry none, and from Spark 4 on a setting changes how they hold strings."""
    from pyspark.sql.pandas.types import to_arrow_schema

    session = df.sparkSession
    if session.version.startswith("3."):
        return to_arrow_schema(df.schema)
    return to_arrow_schema(df.schema, prefers_large_types=session._jconf.arrowUseLargeVarTypes())


def _ship_package(context: SparkContext) -> None:
    """Sends the package's Python files to the executors, so that only the driver needs it."""
    with _shipping:
        if context not in _shipped:
            archive = Path(tempfile.mkdtemp(dir=context._temp_dir)) / "lockstep-worker.zip"
            with zipfile.ZipFile(archive, "w") as out:
                for name, text in _sources(files("lockstep"), "lockstep"):
                    out.writestr(name, text)
            context.addPyFile(str(archive))
            _shipped.add(context)


def _sources(folder: Any, name: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _sources(entry, f"{name}/{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{name}/{entry.name}", entry.read_bytes()
