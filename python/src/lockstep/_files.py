"""The files that the wheel carries."""

from pathlib import Path

_JARS = {13: "lockstep.jar", 12: "lockstep-cuda12.jar"}


def jar(cuda: int = 13) -> Path:
    """Returns the jar for executors with CUDA 12 or 13. Both have the CPU backend."""
    check_cuda(cuda)
    return _file(_JARS[cuda])


def check_cuda(cuda: int) -> None:
    if cuda not in _JARS:
        raise ValueError(f"There is no build for cuda={cuda!r}. Use 12 or 13.")


def discovery_script() -> Path:
    """Returns the script for `spark.executor.resource.gpu.discoveryScript`."""
    return _file("discover-gpus")


def _file(name: str) -> Path:
    path = Path(__file__).resolve().parent / "files" / name
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing. Install Lockstep with pip, which adds it.")
    return path
