"""PyTorch's tensors in Lockstep's collectives, and its own collectives in Lockstep's jobs."""

import os
import re
import sys
import time

import contract
import pytest
from pyspark import cloudpickle
from support import ROOT, run

import lockstep
from lockstep._ranks.pytorch import as_under_torchrun

cloudpickle.register_pickle_by_value(contract)
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module")
def rows(spark):
    """A row for each of two ranks. In local mode, NCCL can have only one on a GPU."""
    one = spark.conf.get("spark.lockstep.backend") == "nccl" and spark.sparkContext.master[5] == "["
    return spark.range(1 if one else 2).repartition(1 if one else 2)


def on_ranks(rows, function, **keywords):
    return lockstep.run(rows, lambda comm, _: function(comm), ranks=rows.count(), **keywords)


def test_tensors_on_the_ranks_device(rows):
    def check(comm):
        import torch

        def wrap(array):
            return torch.tensor(array, device=comm.device)

        contract.check_collectives(comm, wrap, lambda t: t.cpu().numpy(), "float32", [0, 7])
        contract.check_collectives(comm, lambda a: a, lambda a: a, "int64", [300_000])
        weight = torch.nn.Parameter(torch.ones(2, 2, dtype=torch.bfloat16, device=comm.device))
        comm.all_reduce(weight, torch.distributed.ReduceOp.SUM)
        with pytest.raises(ValueError, match="not contiguous"):
            comm.all_reduce(weight.T)
        with pytest.raises(TypeError, match="torch.bool"):
            comm.all_reduce(weight > 0)
        return weight.sum().item()

    assert on_ranks(rows, check) == [4 * rows.count()] * rows.count()


def test_arrays_on_a_gpu(spark, rows):
    if spark.conf.get("spark.lockstep.backend") != "nccl":
        pytest.skip("It needs a GPU.")

    class OnlyCudaInterface:
        def __init__(self, tensor):
            self.tensor = tensor
            self.__cuda_array_interface__ = tensor.__cuda_array_interface__

    def check(comm):
        import torch

        torch.cuda.set_device(comm.device)
        comm.all_reduce(plain := OnlyCudaInterface(torch.ones(3, device="cuda")))
        assert plain.tensor.tolist() == [comm.size] * 3

        # The call comes after slow work on the caller's stream.
        with torch.cuda.stream(torch.cuda.Stream()):
            late = torch.zeros(1 << 20, device="cuda")
            torch.cuda._sleep(200_000_000)
            comm.all_reduce(late.add_(1)[5:])
            assert (late[4].item(), late[5:].unique().tolist()) == (1, [comm.size])

        # Each allocation is freed, and the next may get its address.
        for value in range(3):
            comm.all_reduce(fresh := torch.full((1 << 24,), value, device="cuda"))
            assert fresh.unique().tolist() == [value * comm.size]
            del fresh
            torch.cuda.empty_cache()

        # This allocator's memory has no handle.
        torch.cuda.memory._set_allocator_settings("expandable_segments:True")
        comm.all_reduce(grown := torch.ones(1 << 23, device="cuda"))
        torch.cuda.memory._set_allocator_settings("expandable_segments:False")
        return grown.unique().tolist()

    assert on_ranks(rows, check) == [[rows.count()]] * rows.count()


def test_a_process_group_works_in_each_job_and_leaves_nothing(rows):
    def step(comm):
        import torch

        torch.distributed.init_process_group()
        torch.distributed.all_reduce(total := torch.ones(1, device=comm.device))
        return torch.distributed.get_rank(), total.item()

    expected = [(rank, rows.count()) for rank in range(rows.count())]
    assert [on_ranks(rows, step, torch=True) for _ in range(2)] == [expected] * 2
    assert set(on_ranks(rows, lambda comm: os.environ.get("RANK"))) == {None}


def test_a_rank_may_work_alone_for_longer_than_the_timeout(rows):
    def step(comm):
        time.sleep(14 if comm.rank == 0 else 0)
        return comm.rank

    # The timeout leaves room for the workers to load PyTorch at different speeds.
    assert on_ranks(rows, step, torch=True, options={"timeout": "10s"}) == [*range(rows.count())]


def test_a_call_that_no_other_rank_makes_fails_the_job(rows):
    if rows.count() == 1:
        pytest.skip("It needs two ranks.")
    with pytest.raises(lockstep.LockstepError, match="different calls"):
        on_ranks(rows, lambda comm: comm.rank or comm.barrier(), torch=True)


def test_a_rank_that_raises_ends_those_that_wait_inside_pytorch(rows):
    def step(comm):
        import torch

        torch.distributed.init_process_group()
        if comm.rank == comm.size - 1:
            raise ArithmeticError("the loss is NaN")
        torch.distributed.all_reduce(total := torch.ones(1, device=comm.device))
        return total.item()

    with pytest.raises(lockstep.LockstepError, match="the loss is NaN") as caught:
        on_ranks(rows, step, torch=True)
    assert caught.value.rank == rows.count() - 1


def test_pytorch_is_refused_where_traffic_must_be_encrypted():
    refusal = pytest.raises(lockstep.LockstepError, match="PyTorch does not encrypt")
    with refusal, as_under_torchrun(None, {"mustEncrypt": True}):
        pass


def test_the_ddp_example():
    output = run(sys.executable, ROOT / "examples/src/main/python/ddp_training.py")
    assert float(re.search(r"Accuracy (\S+), and \(1, 1\) is True", output)[1]) > 0.95
