"""Sets a worker up as torchrun would."""

from __future__ import annotations

import os
import random
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lockstep._errors import LockstepError
from lockstep._ranks.communicator import Communicator


@contextmanager
def as_under_torchrun(comm: Communicator, welcome: dict[str, Any]) -> Iterator[None]:
    if welcome["mustEncrypt"]:
        raise LockstepError(
            "spark.lockstep.requireEncryption is true, and the ranks are on several hosts, but "
            "PyTorch does not encrypt. Use one host, or comm's own collectives without torch=True."
        )
    import torch

    hosts: list[str] = welcome["hosts"]
    nodes, own = list(dict.fromkeys(hosts)), hosts[comm.rank]
    port = [_free_port(*welcome["ports"]) if comm.rank == 0 else 0]
    comm.broadcast_object_list(port)
    on_gpu = welcome["gpu"] >= 0
    variables = {
        "MASTER_ADDR": hosts[0].strip("[]"),
        "MASTER_PORT": port[0],
        "RANK": comm.rank,
        "WORLD_SIZE": comm.size,
        # Scripts use it as the number of their GPU.
        "LOCAL_RANK": welcome["gpu"] if on_gpu else hosts[: comm.rank].count(own),
        "LOCAL_WORLD_SIZE": hosts.count(own),
        "GROUP_RANK": nodes.index(own),
        "GROUP_WORLD_SIZE": len(nodes),
        "TORCHELASTIC_RESTART_COUNT": comm.attempt,
        **welcome["variables"],
    }
    if welcome["interface"] and "GLOO_SOCKET_IFNAME" not in os.environ:
        variables["GLOO_SOCKET_IFNAME"] = welcome["interface"]
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update({name: str(value) for name, value in variables.items()})
    if on_gpu:
        torch.cuda.set_device(welcome["gpu"])

    yield

    # This is for the worker's next task. After a failure Spark ends the worker, and to close the
    # group first would make the peers' errors come before this rank's.
    comm._await_peers()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    for name, value in before.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value


def free_cached_memory() -> None:
    """The worker outlives its task, and would keep the GPU's memory from other jobs."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        torch.cuda.empty_cache()


def _free_port(first: int, last: int) -> int:
    for port in random.SystemRandom().sample(range(first, last + 1), last + 1 - first):
        with suppress(OSError), socket.socket() as trial:
            trial.bind(("", port))
            return int(trial.getsockname()[1])
    raise OSError(f"No port from {first} to {last} is free. Widen spark.lockstep.ports.")
