"""One rank of AllReduceLatency on torch.distributed.

Arguments: the backend, a rendezvous file, the rank, the ranks, then for each size
bytes:warm-up calls:timed calls:lone calls.
"""

import statistics
import sys
import time

import torch
import torch.distributed as dist


def time_one(data: torch.Tensor, group: dist.ProcessGroup | None) -> tuple[int, int]:
    """Returns the nanoseconds until the call has started, and until it has ended."""
    start = time.perf_counter_ns()
    dist.all_reduce(data, group=group)
    started = time.perf_counter_ns()
    if data.is_cuda:
        torch.cuda.current_stream().synchronize()
    return started - start, time.perf_counter_ns() - start


def time_size(device: str, alone: dist.ProcessGroup, text: str) -> None:
    size, warm_up, calls, lone_calls = map(int, text.split(":"))
    values = (torch.arange(size // 4, device=device) % 251 + 1).float()
    data = values.clone()
    dist.all_reduce(data)
    if not torch.equal(data, values * dist.get_world_size()):
        raise SystemExit("The sums are wrong.")
    for _ in range(warm_up):
        for _ in range(lone_calls):
            time_one(data, alone)
        time_one(data, None)
    times = [time_one(data, None) for _ in range(calls)]
    if dist.get_rank() == 0:
        for name, nanos in zip(("start", "whole"), zip(*times, strict=True), strict=True):
            print(f"RESULT {name}/{size} {statistics.median_high(nanos) / 1000:.3f}")


def main() -> None:
    backend, file, rank, ranks, *sizes = sys.argv[1:]
    if backend == "nccl":
        torch.cuda.set_device(int(rank) % torch.cuda.device_count())
    dist.init_process_group(backend, f"file://{file}", rank=int(rank), world_size=int(ranks))
    alone = [dist.new_group([each]) for each in range(int(ranks))][int(rank)]
    for text in sizes:
        time_size("cuda" if backend == "nccl" else "cpu", alone, text)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
