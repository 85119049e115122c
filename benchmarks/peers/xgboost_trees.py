"""Times XGBoost on rows that are in its memory. Arguments: the Parquet folder, and the device."""

import sys
import time

import numpy as np
import pyarrow.parquet as pq
import xgboost


def main() -> None:
    folder, device = sys.argv[1:]
    table = pq.read_table(folder)
    columns = [table[name].to_numpy() for name in table.column_names if name.startswith("x")]
    rows = xgboost.QuantileDMatrix(np.stack(columns, 1), table["label"].to_numpy(), max_bin=128)
    common = {"device": device, "objective": "binary:logistic", "max_bin": 128, "eta": 0.1}
    # As in MLlib: the distinct rows of a bootstrap, and the root of the features at each node.
    forest = {"num_parallel_tree": 50, "subsample": 0.632, "colsample_bynode": 6 / 28, "eta": 1}
    for name, settings, rounds in (
        ("a first fit", {"max_depth": 6}, 2),
        ("300 rounds", {"max_depth": 6}, 300),
        ("forest", {"max_depth": 12, **forest}, 1),
    ):
        start = time.perf_counter()
        xgboost.train(common | settings, rows, rounds)
        print(f"| XGBoost | {name} | {time.perf_counter() - start:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
