"""Finds the rows' first principal direction with NumPy and one allreduce for each step."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

import lockstep

COLUMNS = ["x", "y", "z"]


def first_direction(comm: lockstep.Communicator, batches: Iterator[pa.RecordBatch]) -> list[float]:
    blocks = [np.column_stack([batch[name] for name in COLUMNS]) for batch in batches]
    rows = np.concatenate([np.empty((0, len(COLUMNS))), *blocks])  # A rank may have none.

    sums = np.append(rows.sum(axis=0), len(rows))
    comm.all_reduce(sums)
    rows -= sums[:-1] / sums[-1]

    direction = np.ones(len(COLUMNS))
    for _ in range(100):
        product = rows.T @ (rows @ direction)
        comm.all_reduce(product)
        before, direction = direction, product / np.linalg.norm(product)
        # All ranks have the same product, so they stop at the same step.
        if np.allclose(direction, before):
            break
    return [float(value) for value in direction]


def main() -> None:
    spark = lockstep.configure(SparkSession.builder.appName("PowerIteration")).getOrCreate()
    along = spark.range(100_000).selectExpr("randn(1) * 10 as t")
    points = along.selectExpr(
        "0.6 * t + randn(200) as x", "0.8 * t + randn(400) as y", "5 + randn(600) as z"
    )
    direction = lockstep.run(points, first_direction)[0]
    print("The first direction is", " ".join(f"{abs(value):.1f}" for value in direction))
    spark.stop()


if __name__ == "__main__":
    main()
