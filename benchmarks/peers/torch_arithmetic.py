"""ArithmeticCalls on PyTorch. Arguments: for each case, rows:columns:calls in a row."""

import statistics
import sys
import time
from collections.abc import Callable

import torch

WARM_UPS, TIMINGS = 5, 5


def measure(rows: int, columns: int, count: int) -> None:
    x, y = (torch.rand(rows, columns, device="cuda") - 0.5 for _ in range(2))
    square = torch.rand(columns, columns, device="cuda") - 0.5
    row = torch.rand(columns, device="cuda") - 0.5
    column = torch.zeros(rows, device="cuda")
    places = torch.zeros(rows, dtype=torch.int64, device="cuda")
    calls: dict[str, Callable[[], object]] = {
        "gemm": lambda: torch.mm(x, square, out=y),
        "gemv": lambda: torch.mv(x, row, out=column),
        "axpy": lambda: y.add_(x, alpha=0.5),
        "bias-and-relu": lambda: torch.add(x, row, out=y).relu_(),
        "row-sums": lambda: torch.sum(x, 1, out=column),
        "row-argmin": lambda: torch.argmin(x, 1, out=places),
        "column-sums": lambda: torch.sum(x, 0, out=row),
        "sum": x.sum,
    }
    for name, call in calls.items():
        times = []
        for _ in range(WARM_UPS + TIMINGS):
            start = time.perf_counter_ns()
            for _ in range(count):
                call()
            torch.cuda.synchronize()
            times.append((time.perf_counter_ns() - start) / count)
        print(f"RESULT {rows}x{columns}/{name} {statistics.median(times[WARM_UPS:]) / 1000:.3f}")


if __name__ == "__main__":
    for case in sys.argv[1:]:
        measure(*map(int, case.split(":")))
