#!/usr/bin/env python3
"""Times Python's allreduce beside torch.distributed's in the same job, and a second job's start
beside TorchDistributor's. It needs PySpark, PyTorch and the package lockstep.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from pyspark.ml.torch.distributor import TorchDistributor
from pyspark.sql import SparkSession

import lockstep

SIZES = [4 << 10, 64 << 10, 1 << 20, 4 << 20, 16 << 20, 64 << 20]
WARM_UP = [4 << 10, 4 << 10, 4 << 20]  # For the JIT.
SECONDS_PER_SIZE = 0.5


def seconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def all_reduces(comm: lockstep.Communicator, _: object) -> list[list[float]]:
    """Returns the median times of both sides, which take turns in rounds."""
    import torch

    on_gpu = comm.device != "cpu"
    torch.distributed.init_process_group("nccl" if on_gpu else "gloo")

    def theirs(tensor: Any) -> None:
        torch.distributed.all_reduce(tensor)
        if on_gpu:
            torch.cuda.synchronize()

    medians = []
    for size in [*WARM_UP, *SIZES]:
        tensor = torch.zeros(size // 4, device=comm.device)
        steps = [
            partial(comm.all_reduce, tensor if on_gpu else tensor.numpy()),
            partial(theirs, tensor),
        ]
        slowest = torch.tensor([max(min(seconds(step) for _ in range(3)) for step in steps)])
        comm.all_reduce(slowest, "max")
        calls = max(3, int(SECONDS_PER_SIZE / 3 / slowest.item()))
        rounds = [[[seconds(step) for _ in range(calls)] for step in steps] for _ in range(3)]
        medians.append([statistics.median(t for r in rounds for t in r[side]) for side in (0, 1)])
    return medians[len(WARM_UP) :]


def one_call(*_: object) -> None:
    import torch

    torch.distributed.init_process_group("gloo")
    torch.distributed.all_reduce(torch.ones(1))
    # Otherwise Gloo can abort the process as it exits, after which TorchDistributor hangs.
    torch.distributed.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["nccl", "cpu"])
    backend = parser.parse_args().backend
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    builder = SparkSession.builder.master("local-cluster[2,1,2048]")
    builder.config(map={"spark.lockstep.backend": backend, "spark.ui.showConsoleProgress": False})
    builder.config("spark.lockstep.shareGpus", backend == "nccl")
    spark = lockstep.configure(builder).getOrCreate()
    job = partial(lockstep.run, spark.range(2, numPartitions=2), ranks=2, torch=True)

    print("| Size | Lockstep | torch.distributed | Ratio |\n|---|---|---|---|")
    for size, (ours, peer) in zip(SIZES, job(all_reduces)[0], strict=True):
        print(
            f"| {size >> 10} KiB | {ours * 1e3:.3f} ms | {peer * 1e3:.3f} ms | {ours / peer:.2f} |"
        )
    if backend == "cpu":
        distributor = TorchDistributor(num_processes=2, local_mode=False, use_gpu=False)
        for name, step in (
            ("Lockstep", partial(job, one_call)),
            ("TorchDistributor", partial(distributor.run, one_call)),
        ):
            step()
            print(
                f"A later job on {name}: {statistics.median(seconds(step) for _ in range(3)):.2f} s"
            )
    spark.stop()


if __name__ == "__main__":
    main()
