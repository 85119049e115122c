#!/usr/bin/env python3
"""Runs each benchmark in turns with its peer, and prints the tables of docs/performance.md.

The peers need nvcc and nccl.h (nccl-1, nccl-2, graph), and PyTorch (nccl-2, cpu-2, cpu-4,
network, arithmetic, fits-iteration). fits-scaling needs a GPU of 48 GB, and a host of 100 GB.
The cases whole-*, trees-* and others-* run whole_jobs.py, which says what it needs.
trees-xgboost also needs XGBoost's build for GPUs. python-* need the package lockstep, and PyTorch.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
JARS = ["bundle/target/lockstep.jar", "examples/target/lockstep-examples.jar"]
LIMIT_SECONDS = 600
LOOPBACK = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}

# Bytes, warm-up calls, timed calls, and the calls of a rank alone before each warm-up call. The JIT
# needs the long warm-up; every side gets it.
ONE_GPU = ["8:30000:20000:0", "4096:5000:20000:0", "1048576:5000:20000:0", "67108864:1000:5000:0"]
TWO_RANKS = ["8:500:200:200", "4096:50:200:200", "65536:50:200:200", "1048576:50:200:200"]
TWO_RANKS += ["67108864:5:20:0"]
CPUS = ["8:6000:2000:0", "4096:2000:2000:0", "65536:500:500:0", "1048576:200:300:0"]
CPUS += ["4194304:50:100:0", "16777216:10:40:0", "67108864:5:20:0"]

# Warm-up loops call by call, those as a graph, and timed loops.
GRAPH_LOOPS = ["300", "10000", "300"]

# By the number of ranks: the features, and the steps of one timing.
NETWORKS = {1: ["64", "2000"], 2: ["64", "100"]}

# Rows, columns, and the calls of one timing.
MATRICES = ["256:128:4000", "262144:256:20", "4194304:10:20"]

ESTIMATORS = ["logistic", "k-means", "linear", "PCA"]
ROWS, FEATURES = 1_000_000, 512

Figures = dict[str, float]
"""Microseconds by name."""

Peer = Callable[[Sequence[str]], Figures]
"""Times an allreduce of each size."""


def run(commands: Sequence[tuple[Sequence[str], Mapping[str, str]]]) -> Figures:
    """Runs commands side by side, each with its variables, and reads their RESULT lines."""
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("a+"))
        processes = []
        for command, variables in commands:
            env = {**os.environ, **LOOPBACK, **variables}
            process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
            stack.callback(process.kill)
            processes.append(process)
        try:
            succeeded = all(process.wait(LIMIT_SECONDS) == 0 for process in processes)
        except subprocess.TimeoutExpired:
            succeeded = False
        log.seek(0)
        output = log.read()
    figures = {name: float(time) for name, time in re.findall(r"RESULT (\S+) (\S+)", output)}
    if not succeeded or not figures:
        raise SystemExit(f"{output[-6000:]}\nThis failed or hung: {' '.join(commands[0][0])}")
    return figures


def lockstep(program: str, backend: str, ranks: int, arguments: Sequence[str]) -> Figures:
    master = ["--master", f"local-cluster[{ranks},1,1024]"]
    return submit(program, backend, ranks, master, [str(ranks), *arguments])


def submit(
    program: str, backend: str, ranks: int, master: Sequence[str], arguments: Sequence[str]
) -> Figures:
    settings = {
        "spark.plugins": "dev.lockstep.plugin.LockstepPlugin",
        "spark.ui.enabled": "false",
        "spark.lockstep.backend": backend,
        "spark.lockstep.shareGpus": str(shares_gpus(ranks)),
    }
    command = [str(ROOT / "spark/submit"), os.environ.get("SPARK_HOME", "4")]
    command += master
    command += [word for item in settings.items() for word in ("--conf", "=".join(item))]
    command += ["--jars", ",".join(str(ROOT / jar) for jar in JARS)]
    command += ["--class", f"dev.lockstep.benchmarks.{program}"]
    command += [str(HERE / "target/lockstep-benchmarks.jar"), *arguments]
    return run([(command, {})])


def shares_gpus(ranks: int) -> bool:
    return ranks > len(list(Path("/dev").glob("nvidia[0-9]*")))


def compiled(source: str) -> str:
    program = str(HERE / "target" / Path(source).stem)
    command = ["nvcc", "-O2", "-arch=native", "-o", program, str(HERE / "peers" / source), "-lnccl"]
    subprocess.run(command, check=True)
    return program


def run_ranks(program: Sequence[str], ranks: int, sizes: Sequence[str]) -> Figures:
    """Runs a process for each rank, and gives them a file at which to meet."""
    with tempfile.TemporaryDirectory() as folder:
        return run(
            [
                (
                    [*program, f"{folder}/meet", str(rank), str(ranks), *sizes],
                    {"NCCL_HOSTID": f"rank-{rank}"} if shares_gpus(ranks) else {},
                )
                for rank in range(ranks)
            ]
        )


def from_c(ranks: int, sizes: Sequence[str]) -> Figures:
    return run_ranks([compiled("allreduce.c")], ranks, sizes)


def from_torch(backend: str, ranks: int, sizes: Sequence[str]) -> Figures:
    return run_ranks(
        [sys.executable, str(HERE / "peers/torch_allreduce.py"), backend], ranks, sizes
    )


def median(rounds: Sequence[Figures], name: str) -> float:
    return statistics.median(figures[name] for figures in rounds)


def show(rounds: Sequence[Figures], name: str) -> str:
    """Gives the median of the rounds, and their range."""
    times = [figures[name] for figures in rounds]
    units = [(1e6, "s"), (1e3, "ms"), (1.0, "µs")]
    scale, unit = next((pair for pair in units if min(times) >= pair[0]), units[-1])
    low, middle, high = (time / scale for time in (min(times), median(rounds, name), max(times)))
    return f"{middle:.4g} {unit} ({low:.4g} to {high:.4g})"


def allreduce(
    rounds: int, backend: str, ranks: int, sizes: Sequence[str], peers: Mapping[str, Peer]
) -> None:
    ours = []
    theirs: dict[str, list[Figures]] = {name: [] for name in peers}
    for _ in range(rounds):
        ours.append(lockstep("AllReduceLatency", backend, ranks, sizes))
        for name, peer in peers.items():
            theirs[name].append(peer(sizes))
    titles = {"whole": "The whole call:", "start": "The host's time to start it:"}
    for part in ["whole", "start"] if backend == "nccl" else ["whole"]:
        print(f"{titles[part]}\n\n| Bytes | Lockstep | {' | Ratio | '.join(peers)} | Ratio |")
        print("|---|---" * (1 + len(peers)) + "|")
        for size in (text.split(":")[0] for text in sizes):
            name = f"{part}/{size}"
            cells = [size, show(ours, name)]
            for results in theirs.values():
                cells += [show(results, name), f"{median(ours, name) / median(results, name):.3f}"]
            print(f"| {' | '.join(cells)} |")
        print()


def graph(rounds: int) -> None:
    """100 kernels and allreduces on one rank, call by call and as a graph."""
    program = compiled("graph_loop.cu")
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(lockstep("GraphLoop", "nccl", 1, GRAPH_LOOPS))
        theirs.append(run([([program, *GRAPH_LOOPS], {})]))
    print("| Loop | Time | Faster than eager C by |\n|---|---|---|")
    for side, results in (("C", theirs), ("Lockstep", ours)):
        for name in ("eager", "graph"):
            ratio = median(theirs, "eager") / median(results, name)
            print(f"| {side}, {name} | {show(results, name)} | {ratio:.2f}x |")


def network(rounds: int) -> None:
    """A step of the example NeuralNetwork, beside DistributedDataParallel."""
    script = [sys.executable, str(HERE / "peers/torch_network.py")]
    print("| Ranks | Lockstep | PyTorch | Ratio |\n|---|---|---|---|")
    for ranks, arguments in NETWORKS.items():
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(lockstep("NetworkStep", "nccl", ranks, arguments))
            theirs.append(run_ranks(script, ranks, arguments))
        ratio = median(ours, "step") / median(theirs, "step")
        print(f"| {ranks} | {show(ours, 'step')} | {show(theirs, 'step')} | {ratio:.2f} |")


def arithmetic(rounds: int) -> None:
    """Calls on a small matrix, which cost the host's time, and on a large one."""
    script = [sys.executable, str(HERE / "peers/torch_arithmetic.py"), *MATRICES]
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(lockstep("ArithmeticCalls", "nccl", 1, MATRICES))
        theirs.append(run([(script, {})]))
    print("| Call | Lockstep | PyTorch | Ratio |\n|---|---|---|---|")
    for name in ours[0]:
        ratio = median(ours, name) / median(theirs, name)
        print(f"| {name} | {show(ours, name)} | {show(theirs, name)} | {ratio:.2f} |")


def times(rounds: int, program: str, backend: str, arguments: Sequence[str] = ()) -> None:
    results = [lockstep(program, backend, 2, arguments) for _ in range(rounds)]
    print("| Case | Time |\n|---|---|")
    for name in results[0]:
        print(f"| {name} | {show(results, name)} |")


def fits(
    backend: str, rows: int, features: int, peer: str, cases: Sequence[str], cap: str = "auto"
) -> Figures:
    """Fits on all of this host's cores, with a heap that holds the cached rows and MLlib's copy."""
    gigabytes = 8 + rows * features * 8 * (5 if peer == "stock" else 2) // 10**9
    master = ["--master", "local[*]", "--driver-memory", f"{gigabytes}g"]
    master += ["--conf", f"spark.lockstep.maxDeviceMemory={cap}"]
    later = "3" if rows > ROWS else "5"
    return submit(
        "EstimatorSpeed", backend, 1, master, [str(rows), str(features), later, peer, *cases]
    )


def estimators(rounds: int, backend: str, rows: int, features: int, cases: Sequence[str]) -> None:
    results = [fits(backend, rows, features, "stock", cases) for _ in range(rounds)]
    print(f"| Estimator | Stock | First fit | Faster by | Later fit | Faster by |\n{'|---' * 6}|")
    for name in cases:
        cells = [show(results, f"{name}/stock")]
        for fit in (f"{name}/first", f"{name}/later"):
            ratio = median(results, f"{name}/stock") / median(results, fit)
            cells += [show(results, fit), f"{ratio:.1f}x"]
        print(f"| {name} | {' | '.join(cells)} |")


def spilled(rounds: int) -> None:
    """Fits whose device holds a fifth of the rows."""
    results = [fits("nccl", ROWS, FEATURES, "alone", ESTIMATORS, "1g") for _ in range(rounds)]
    print("| Estimator | Later fit |\n|---|---|")
    for name in ESTIMATORS:
        print(f"| {name} | {show(results, f'{name}/later')} |")


def with_peak_memory(work: Callable[[], Figures]) -> Figures:
    """Adds the most that the first GPU had in use, in MiB."""
    query = ["nvidia-smi", "-i", "0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    with (
        tempfile.TemporaryFile("a+") as log,
        subprocess.Popen([*query, "-lms", "50"], stdout=log) as sampler,
    ):
        try:
            figures = work()
        finally:
            sampler.terminate()
        sampler.wait()
        log.seek(0)
        return {**figures, "peak": max(map(float, log.read().split()))}


def scaling(rounds: int) -> None:
    print(f"| Rows | {' | '.join(ESTIMATORS)} | Data | GPU memory |\n{'|---' * 7}|")
    for count in (ROWS // 10, ROWS, ROWS * 10):
        fit = partial(fits, "nccl", count, FEATURES, "alone", ESTIMATORS)
        results = [with_peak_memory(fit) for _ in range(rounds)]
        cells = [show(results, f"{name}/later") for name in ESTIMATORS]
        cells += [f"{count * FEATURES * 8 / 2**20:.0f} MiB", f"{median(results, 'peak'):.0f} MiB"]
        print(f"| {count} | {' | '.join(cells)} |", flush=True)


def iteration(rounds: int) -> None:
    """One logistic iteration beside one gemv."""
    script = [sys.executable, str(HERE / "peers/torch_gemv.py"), str(ROWS), str(FEATURES)]
    ours, gemv = [], []
    for _ in range(rounds):
        ours.append(fits("nccl", ROWS, FEATURES, "alone", ["logistic", "logistic-0"]))
        gemv.append(run([(script, {})]))
    step = (median(ours, "logistic/stage") - median(ours, "logistic-0/stage")) / 200
    ratio = step / median(gemv, "gemv")
    print(f"An iteration: {step:.0f} µs. A gemv: {show(gemv, 'gemv')}. Ratio: {ratio:.2f}.")


def wide_step(rounds: int) -> None:
    """A logistic step of 2^18 features and 20 classes beside one pass over its rows."""
    counts = [str(ROWS // 10), str(ROWS)]
    master = ["--master", "local[*]", "--driver-memory", "4g"]
    results = [submit("WideStep", "nccl", 1, master, ["1", *counts]) for _ in range(rounds)]
    print("| Rows | A pass | A step | Ratio |\n|---|---|---|---|")
    for count in counts:
        one_pass, step = f"{count}/pass", f"{count}/step"
        ratio = median(results, step) / median(results, one_pass)
        print(f"| {count} | {show(results, one_pass)} | {show(results, step)} | {ratio:.2f} |")


def python_ranks(rounds: int, backend: str) -> None:
    command = [sys.executable, str(HERE / "python_ranks.py"), backend]
    for _ in range(rounds):
        subprocess.run(command, env={**os.environ, **LOOPBACK}, check=True, timeout=LIMIT_SECONDS)


def beside_xgboost(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole_jobs(rounds, "nccl", 1, "rounds", "forest", "--only=Lockstep", f"--folder={folder}")
        data = next(Path(folder).glob("table-*"))
        for _ in range(rounds):
            command = [sys.executable, HERE / "peers/xgboost_trees.py", data, "cuda"]
            subprocess.run([str(word) for word in command], check=True, timeout=LIMIT_SECONDS)


def whole_jobs(rounds: int, backend: str, scale: float, *jobs: str) -> None:
    options = [*jobs, f"--rounds={rounds}", f"--backend={backend}", f"--scale={scale}"]
    command = [sys.executable, str(HERE / "whole_jobs.py"), *options]
    subprocess.run(command, env={**os.environ, **LOOPBACK}, check=True)


TWO_RANK_PEERS: dict[str, Peer] = {
    "C": partial(from_c, 2),
    "PyTorch": partial(from_torch, "nccl", 2),
}

CASES: dict[str, Callable[[int], None]] = {
    "nccl-1": lambda n: allreduce(n, "nccl", 1, ONE_GPU, {"C": partial(from_c, 1)}),
    "nccl-2": lambda n: allreduce(n, "nccl", 2, TWO_RANKS, TWO_RANK_PEERS),
    "graph": graph,
    "network": network,
    "arithmetic": arithmetic,
    "cpu-2": lambda n: allreduce(n, "cpu", 2, CPUS, {"Gloo": partial(from_torch, "gloo", 2)}),
    "cpu-4": lambda n: allreduce(n, "cpu", 4, CPUS, {"Gloo": partial(from_torch, "gloo", 4)}),
    "jobs-nccl": lambda n: times(n, "JobOverhead", "nccl", ["100"]),
    "jobs-cpu": lambda n: times(n, "JobOverhead", "cpu", ["100"]),
    "calls-nccl": lambda n: times(n, "FusionAndSetup", "nccl", ["4"]),
    "calls-cpu": lambda n: times(n, "FusionAndSetup", "cpu", ["600"]),
    "fits-nccl": lambda n: estimators(n, "nccl", ROWS, FEATURES, ESTIMATORS),
    "fits-svc": lambda n: estimators(n, "nccl", 4 * ROWS, 28, ["SVC"]),
    "fits-iteration": iteration,
    "fits-wide": wide_step,
    "fits-scaling": scaling,
    "fits-spilled": spilled,
    "fits-cpu": lambda n: estimators(n, "cpu", ROWS // 10, FEATURES, ESTIMATORS),
    "fits-cpu-small": lambda n: estimators(n, "cpu", 4000, 128, ["logistic"]),
    "whole-nccl": lambda n: whole_jobs(n, "nccl", 1),
    "whole-cpu": lambda n: whole_jobs(n, "cpu", 0.1),
    "trees-nccl": lambda n: whole_jobs(n, "nccl", 1, "boosting", "forest"),
    "python-cpu": lambda n: python_ranks(n, "cpu"),
    "python-nccl": lambda n: python_ranks(n, "nccl"),
    "trees-later": lambda n: whole_jobs(n, "nccl", 1, "later", "--only=Lockstep"),
    "trees-scaling": lambda n: whole_jobs(n, "nccl", 10, "boosting", "forest", "--only=Lockstep"),
    "trees-xgboost": beside_xgboost,
    "trees-cpu": lambda n: whole_jobs(n, "cpu", 0.025, "boosting", "forest"),
    "others-nccl": lambda n: whole_jobs(n, "nccl", 1, "recommender", "poisson", "mixture"),
    "others-later": lambda n: whole_jobs(
        n, "nccl", 1, "later_ratings", "later_counts", "--only=Lockstep"
    ),
    "others-scaling": lambda n: whole_jobs(n, "nccl", 10, "recommender", "--only=Lockstep"),
    "others-cpu": lambda n: whole_jobs(n, "cpu", 0.1, "recommender", "poisson", "mixture"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--rounds", type=int, default=3, help="fresh processes for each side")
    args = parser.parse_args()
    if args.rounds < 1 or set(args.cases) - set(CASES):
        parser.error(f"Give at least one round, and cases from {', '.join(CASES)}.")
    for case in args.cases or CASES:
        print(f"\n## {case}\n", flush=True)
        CASES[case](args.rounds)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
