"""Trains a small network with PyTorch's DistributedDataParallel, on the rows of a DataFrame."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from pyspark.sql import SparkSession

import lockstep

STEPS = 200
BATCH = 256


def network() -> Any:
    return torch.nn.Sequential(torch.nn.Linear(2, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))


def train(comm: lockstep.Communicator, batches: Iterator[pa.RecordBatch]) -> tuple[float, Any]:
    table = pa.Table.from_batches(batches)
    rows = torch.tensor(np.column_stack(table.columns), dtype=torch.float32, device=comm.device)
    features, labels = rows[:, :2], rows[:, 2:]

    torch.manual_seed(comm.rank)
    torch.distributed.init_process_group("gloo" if comm.device == "cpu" else "nccl")
    model = torch.nn.parallel.DistributedDataParallel(network().to(comm.device))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    # Every rank must make the same number of steps, whatever its number of rows.
    for _ in range(STEPS):
        drawn = torch.randint(len(rows), (BATCH,), device=comm.device)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            model(features[drawn]), labels[drawn]
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    with torch.no_grad():
        right = ((model.module(features) > 0) == labels).sum()
    counts = torch.stack([right, torch.tensor(len(rows), device=comm.device)])
    comm.all_reduce(counts)
    return float(counts[0] / counts[1]), model.module.cpu().state_dict() if comm.rank == 0 else None


def main() -> None:
    spark = lockstep.configure(SparkSession.builder.appName("DdpTraining")).getOrCreate()
    points = spark.range(20_000).selectExpr("randn(1) as x", "randn(200) as y")
    labelled = points.selectExpr("x", "y", "double(x * y > 0) as label")

    accuracy, weights = lockstep.run(labelled, train, torch=True)[0]

    model = network()
    model.load_state_dict(weights)
    print(f"Accuracy {accuracy:.2f}, and (1, 1) is {bool(model(torch.ones(2)) > 0)}")
    spark.stop()


if __name__ == "__main__":
    main()
