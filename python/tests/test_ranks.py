"""Python functions on ranks: their rows, their collectives and their failures."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import contract
import numpy as np
import pyarrow as pa
import pytest
from py4j.protocol import Py4JJavaError
from pyspark import cloudpickle
from support import ROOT, SPARK_4, eventually, frame, python, run

import lockstep
from lockstep._ranks.arrays import range_of
from lockstep.ml import LogisticRegression

# Workers cannot import the tests.
cloudpickle.register_pickle_by_value(contract)
cloudpickle.register_pickle_by_value(sys.modules[__name__])
SCALA = "2.13" if SPARK_4 else "2.12"
EXAMPLES = ROOT / "examples/src/main/python"


def on_ranks(spark, function, ranks=2, **keywords):
    return lockstep.run(
        spark.range(ranks, numPartitions=ranks),
        lambda comm, _: function(comm),
        ranks=ranks,
        **keywords,
    )


def failure(spark, function, **keywords):
    with pytest.raises(lockstep.LockstepError) as caught:
        on_ranks(spark, function, **keywords)
    assert not isinstance(caught.value, Py4JJavaError)
    assert on_ranks(spark, lambda comm: comm.barrier() or comm.rank) == [0, 1]
    return caught.value


class OnlyDlpack:
    def __init__(self, array):
        self.array = array
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_an_array_on_an_amd_gpu_is_refused_by_name():
    array = OnlyDlpack(np.zeros(1))
    array.__dlpack_device__ = lambda: (10, 0)

    with pytest.raises(TypeError, match="rccl backend lacks Python's collectives"):
        range_of(array, writes=True)


def test_the_readme(spark):
    code = re.search(r"```python\n(def step.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    names = {"np": np, "lockstep": lockstep, "df": spark.range(101), "__name__": "__main__"}
    exec(code, names)
    assert names["results"] == [(0, 101), (1, 101)]


@pytest.mark.parametrize("ranks", [1, 2])
def test_every_collective(spark, ranks):
    def check(comm):
        contract.check_collectives(comm, lambda a: a, lambda a: a, "float64")
        for dtype in ("int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32"):
            contract.check_collectives(comm, lambda a: a, lambda a: a, dtype, [5])
        contract.check_collectives(comm, OnlyDlpack, lambda a: a.array, "float32", [0, 6])
        comm.all_reduce(mean := np.full((2, 3), comm.rank + 1.0), op="AVG")
        return contract.check_objects(comm), mean.tolist()

    assert on_ranks(spark, check, ranks) == [(True, [[(ranks + 1) / 2] * 3] * 2)] * ranks


@pytest.mark.parametrize("equal", [None, []])
def test_only_some_ranks_give_the_sizes_of_their_parts(spark, equal):
    def step(comm):
        sizes = [2, 3] if comm.rank == 1 else equal
        sent, got = np.arange(4 + comm.rank) + 10 * comm.rank, np.zeros(4 + comm.rank, "int64")
        comm.all_to_all_single(got, sent, sizes, sizes)
        return got.tolist()

    assert on_ranks(spark, step) == [[0, 1, 10, 11], [2, 3, 12, 13, 14]]


def test_a_long_exchange_may_write_over_its_input(spark):
    def step(comm):
        n = 1 << 19
        data = np.arange(8 * n, dtype="int64")
        got, sent = ([0, 2 * n], [0, 4 * n]) if comm.rank == 0 else ([4 * n] * 2, [2 * n, 4 * n])
        comm.all_to_all_single(data[: sum(got)], data[: sum(sent)], got, sent)
        expected = np.r_[: 4 * n, 2 * n : 6 * n] if comm.rank == 1 else np.arange(2 * n)
        return np.array_equal(data[: sum(got)], expected)

    assert on_ranks(spark, step) == [True, True]


def test_strings_are_read_whatever_arrows_offsets_are(spark):
    key = "spark.sql.execution.arrow.useLargeVarTypes"
    spark.conf.set(key, True)
    try:
        rows = spark.range(8, 12).selectExpr("string(id) text")
        back = lockstep.map_in_arrow(rows, lambda comm, batches: batches, rows.schema, ranks=1)
        assert sorted(row.text for row in back.collect()) == ["10", "11", "8", "9"]
    finally:
        spark.conf.unset(key)


def test_three_ranks_on_executors_that_lack_the_package_and_a_retry():
    output = python(
        """
        import os, signal, sys
        import numpy as np
        from pyspark import cloudpickle
        import lockstep
        sys.path.append(sys.argv[1])
        import contract
        cloudpickle.register_pickle_by_value(contract)

        del os.environ["PYTHONPATH"]
        builder = lockstep.configure().master("local-cluster[2,2,1024]")
        spark = builder.getOrCreate()

        def step(comm, batches):
            assert "lockstep-worker.zip" in lockstep.__file__
            contract.check_collectives(comm, lambda a: a, lambda a: a, "int32", [3, 400_000])
            contract.check_objects(comm)
            if comm.attempt == 0:
                comm.save_checkpoint({"step": 7})
                comm.barrier()
                if comm.rank == 2:
                    # The worker's parent is Spark's daemon, and that one's is the executor.
                    stat = open(f"/proc/{os.getppid()}/stat").read()
                    os.kill(int(stat.rpartition(")")[2].split()[1]), signal.SIGKILL)
            rows = np.array([sum(len(batch) for batch in batches)])
            comm.all_reduce(rows)
            return comm.attempt, comm.checkpoint(), int(rows[0])

        print(lockstep.run(spark.range(1000), step, ranks=3))
        """,
        Path(__file__).parent,
        env={**os.environ, "SPARK_SCALA_VERSION": SCALA},
    )
    assert str([(1, {"step": 7}, 1000)] * 3) in output


@pytest.mark.parametrize(
    ("query", "ranks"),
    [
        ("select * from range(0, 25001, 1, 2)", 2),
        ("select * from range(0, 10, 1, 1)", 2),
        ("select id from range(99) group by id", 2),
        ("select * from range(5) where false", 2),
        (
            "select id, timestamp'2020-01-01 10:00' t, array(id) a, 1.5 d,"
            " named_struct('s', null || 'x') s from range(4)",
            1,
        ),
    ],
)
def test_each_row_reaches_one_rank_and_comes_back(spark, query, ranks):
    rows = spark.sql(query)
    counts = lockstep.run(rows, lambda comm, batches: sum(map(len, batches)), ranks=ranks)
    assert sum(counts) == rows.count()
    assert max(counts) - min(counts) <= 1
    back = lockstep.map_in_arrow(rows, lambda comm, batches: batches, rows.schema, ranks=ranks)
    assert back.dtypes == rows.dtypes
    assert sorted(back.collect()) == sorted(rows.collect())


def test_a_dataframe_out_runs_once_and_is_in_rank_order(spark):
    runs = spark.sparkContext.accumulator(0)
    scale = spark.sparkContext.broadcast(100)

    def shares(comm, batches):
        runs.add(1)
        ids = np.concatenate([batch["id"] for batch in batches])
        comm.all_reduce(total := ids.sum(keepdims=True))
        yield pa.table({"share": scale.value * ids / total, "id": ids})

    out = lockstep.map_in_arrow(spark.range(1, 5, 1, 2), shares, "id int, share double", ranks=2)

    assert out.first() == (1, 10)
    assert out.union(out).collect() == [(1, 10), (2, 20), (3, 30), (4, 40)] * 2
    assert runs.value == 2


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "returned a NoneType"),
        ([{"id": [1]}], "gave a dict"),
        (pa.table({"other": [1]}), r"columns \['other'\], but the schema has \['id'\]"),
        (pa.table({"id": [2**40]}), "not in range"),
    ],
)
def test_rows_that_do_not_fit_the_schema_are_named(spark, result, words):
    with pytest.raises(lockstep.LockstepError, match=words):
        lockstep.map_in_arrow(spark.range(1), lambda comm, _: result, "id int", ranks=1)


def test_unread_rows_are_not_computed_and_the_worker_serves_the_next_job(spark):
    endless = spark.range(2**50, numPartitions=1)
    workers = [lockstep.run(endless, lambda comm, _: os.getpid(), ranks=1)[0] for _ in range(8)]
    assert len(set(workers)) < len(workers)


def test_a_rank_that_raises_is_named_with_its_traceback_and_ends_a_busy_peer(spark):
    def step(comm):
        comm.barrier()
        if comm.rank == 1:
            raise KeyError("no such column")
        time.sleep(1000)

    error = failure(spark, step)
    assert error.rank == 1
    assert re.search(r"in step\n(?s:.*)KeyError: 'no such column'$", error.traceback)


def test_a_rank_that_exits_or_returns_what_cannot_be_pickled_fails_the_job(spark):
    assert "SystemExit: 3" in failure(spark, lambda comm: sys.exit(3)).traceback
    assert "cannot pickle" in failure(spark, lambda comm: comm).traceback


def test_a_worker_that_dies_fails_the_job(spark):
    def step(comm):
        if comm.rank == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        comm.all_reduce(np.zeros(1 << 22))

    error = failure(spark, step)
    assert (error.rank, error.traceback) == (1, None)
    assert "exited unexpectedly" in str(error)


@pytest.mark.parametrize(
    ("lengths", "words"),
    [((3, 4), "allReduce of 3 FLOAT64"), ((1 << 20, 1 << 21), "1048576"), ((3, 1 << 21), "of 3 ")],
)
def test_ranks_that_disagree_fail(spark, lengths, words):
    error = failure(spark, lambda comm: comm.all_reduce(np.zeros(lengths[comm.rank])))
    assert "The ranks made different calls" in str(error)
    assert words in str(error)


def test_a_caught_failure_still_fails_the_job(spark):
    def step(comm):
        try:
            if comm.rank == 0:
                comm.barrier()
        except lockstep.LockstepError:
            pass

    assert "different calls" in str(failure(spark, step))


def test_a_rank_that_never_comes_times_out(spark):
    def step(comm):
        time.sleep(1000 * comm.rank)
        comm.barrier()

    assert "timed out after 2s" in str(failure(spark, step, options={"timeout": "2s"}))


def test_a_bad_argument_is_named_and_leaves_the_communicator_usable(spark):
    def step(comm):
        frozen, three, odd = np.frombuffer(bytes(16)), np.zeros(3), np.zeros((3, 2))
        for call, kind, words in [
            (lambda: comm.all_reduce(np.zeros((4, 4))[:, 1]), ValueError, "not contiguous"),
            (lambda: comm.all_reduce(np.zeros((2, 3)).T), ValueError, "not contiguous"),
            (lambda: comm.all_reduce(OnlyDlpack(np.zeros(4)[::2])), ValueError, "not contiguous"),
            (lambda: comm.all_reduce(frozen), ValueError, "read-only"),
            (lambda: comm.all_reduce(pa.array([1.0])), ValueError, "read-only"),
            (lambda: comm.all_to_all_single(odd, odd), ValueError, "3 rows has no equal parts"),
            (lambda: comm.all_reduce(np.float64(1)), ValueError, "read-only"),
            (lambda: comm.all_reduce(np.zeros(2, "int16")), TypeError, "type int16"),
            (lambda: comm.all_reduce(np.zeros(2, ">f8")), TypeError, "byte order"),
            (lambda: comm.all_reduce(np.array(["a", None])), TypeError, "type object"),
            (lambda: comm.all_reduce([1.0]), TypeError, "cannot take a list"),
            (lambda: comm.all_reduce(three, "mean"), ValueError, "no op 'mean'"),
            (lambda: comm.broadcast(three, 2), ValueError, "no rank 2"),
            (lambda: comm.send(three, comm.rank), ValueError, "to itself"),
            (lambda: comm.all_gather(three, three), ValueError, "no equal parts"),
            (lambda: comm.all_gather(np.zeros(4), three), ValueError, "one length"),
            (lambda: comm.all_gather([three], three), ValueError, "each of the 2 ranks"),
            (lambda: comm.all_gather(np.zeros(6, "int64"), three), TypeError, "float64, int64"),
            (lambda: comm.all_gather_object([0, 0], "x" * 2000), ValueError, "maxObjectSize"),
        ]:
            with pytest.raises(kind, match=words):
                call()
        comm.broadcast(data := frozen if comm.rank == 0 else np.ones(2), 0)
        return data.tolist()

    assert on_ranks(spark, step, options={"maxObjectSize": "1k"}) == [[0, 0]] * 2


def test_bad_input_on_the_driver_is_named(spark):
    with pytest.raises(TypeError, match="Pass a PySpark DataFrame"):
        lockstep.run([1], print)
    with pytest.raises(Exception, match="Did you mean timeout"):
        lockstep.run(spark.range(1), print, options={"timout": 1})
    with pytest.raises(lockstep.LockstepError, match="the third row"):
        broken = spark.range(5).selectExpr("if(id = 2, raise_error('the third row'), id)")
        lockstep.run(broken, lambda comm, batches: len(list(batches)))


def test_an_estimator_raises_the_same_error(spark):
    with pytest.raises(lockstep.LockstepError, match="no label") as caught:
        rows = frame(spark).selectExpr("features", "raise_error('no label') + 0d as label")
        LogisticRegression().fit(rows)
    assert isinstance(caught.value, Py4JJavaError)  # As programs for the first release expect.
    assert caught.value.java_exception.getMessage() in str(caught.value)


def test_a_job_leaves_no_socket_behind(spark):
    def path_of_socket(comm):
        return comm._channel._socket.getpeername()

    path = Path(on_ranks(spark, path_of_socket, 1)[0])
    assert path.name == "calls"
    eventually(lambda: not path.parent.exists())


def test_the_numpy_example():
    assert "direction is 0.6 0.8 0.0" in run(sys.executable, EXAMPLES / "power_iteration.py")
