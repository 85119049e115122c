"""One rank of NetworkStep on PyTorch's DistributedDataParallel.

Arguments: a rendezvous file, the rank, the ranks, the features, and the steps of one timing. As in
Lockstep's example, the rows lie on the GPU, and each step gathers a shuffled batch of them.
"""

import statistics
import sys
import time

import torch
import torch.distributed as dist
from torch import nn

ROWS, HIDDEN, BATCH, TIMINGS = 65536, 128, 256, 5


def main() -> None:
    rank, ranks, features, steps = map(int, sys.argv[2:])
    torch.cuda.set_device(rank % torch.cuda.device_count())
    dist.init_process_group("nccl", f"file://{sys.argv[1]}", rank=rank, world_size=ranks)
    x = torch.randn(ROWS, features, device="cuda")
    y = (x[:, :1] * x[:, 1:2] > 0).float()
    batches = torch.randperm(ROWS, device="cuda").split(BATCH)
    layers = nn.Sequential(nn.Linear(features, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1, bias=False))
    model = nn.parallel.DistributedDataParallel(layers.cuda())
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    times = []
    for _ in range(1 + TIMINGS):
        start = time.perf_counter_ns()
        for step in range(steps):
            rows = batches[step % len(batches)]
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(x[rows]), y[rows]).backward()
            optimiser.step()
        torch.cuda.synchronize()
        times.append((time.perf_counter_ns() - start) / steps)
    if rank == 0:
        print(f"RESULT step {statistics.median(times[1:]) / 1000:.3f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
