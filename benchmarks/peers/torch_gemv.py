"""Times one cuBLAS gemv over a float64 matrix, through PyTorch. Arguments: rows and columns."""

import statistics
import sys
import time

import torch


def main() -> None:
    rows, columns = map(int, sys.argv[1:])
    matrix = torch.randn(rows, columns, dtype=torch.float64, device="cuda")
    vector = torch.randn(columns, dtype=torch.float64, device="cuda")
    times = []
    for _ in range(120):
        start = time.perf_counter_ns()
        torch.mv(matrix, vector)
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    print(f"RESULT gemv {statistics.median(times[20:]) / 1000:.3f}")


if __name__ == "__main__":
    main()
