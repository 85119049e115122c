"""One rank of AllReduceLatency on torch.distributed.

Arguments: the backend, a rendezvous file, the rank, the ranks, then for each size
bytes:warm-up calls:timed calls.
"""

import statistics
import sys
import time

import torch
import torch.distributed as dist


def median_micros(device: str, size: int, warm_up: int, calls: int) -> float:
    values = (torch.arange(size // 4, device=device) % 251 + 1).float()
    data = values.clone()
    dist.all_reduce(data)
    if not torch.equal(data, values * dist.get_world_size()):
        raise SystemExit("The sums are wrong.")
    times = []
    for _ in range(warm_up + calls):
        start = time.perf_counter_ns()
        dist.all_reduce(data)
        if device == "cuda":
            torch.cuda.current_stream().synchronize()
        times.append(time.perf_counter_ns() - start)
    return statistics.median_high(times[warm_up:]) / 1000


def main() -> None:
    backend, file, rank, ranks, *sizes = sys.argv[1:]
    if backend == "nccl":
        torch.cuda.set_device(int(rank) % torch.cuda.device_count())
    dist.init_process_group(backend, f"file://{file}", rank=int(rank), world_size=int(ranks))
    for text in sizes:
        size, warm_up, calls = map(int, text.split(":"))
        median = median_micros("cuda" if backend == "nccl" else "cpu", size, warm_up, calls)
        if rank == "0":
            print(f"RESULT {size} {median:.3f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
