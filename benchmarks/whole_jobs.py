#!/usr/bin/env python3
"""Times whole PySpark jobs from Parquet, on MLlib and on Lockstep, and compares their answers.

Each side runs jobs/job.py in a fresh process, on all of this host's cores: MLlib with `python`,
and Lockstep with `python -m lockstep run`. It needs PySpark and PyArrow, and at full scale a host
of 64 GB. $LOCKSTEP_JAR may name another jar.
"""

import argparse
import json
import os
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jobs.data import COUNTS, DOCUMENTS, EMBEDDINGS, RATINGS, TABLE

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
LIMIT_SECONDS = 1200
SIDES = ["MLlib", "Lockstep"]
DATA = {
    "embeddings": EMBEDDINGS,
    "projection": EMBEDDINGS,
    "tuning": TABLE,
    "text": DOCUMENTS,
    "pipeline": TABLE,
    "boosting": TABLE,
    "forest": TABLE,
    "later": TABLE,
    "rounds": TABLE,
    "recommender": RATINGS,
    "poisson": COUNTS,
    "mixture": COUNTS,
    "later_ratings": RATINGS,
    "later_counts": COUNTS,
}
DEFAULT_JOBS = ["embeddings", "projection", "tuning", "text"]

# As a share of an answer's largest value. Solvers stop at a tolerance of their own, and Spark's
# area under a curve depends a little on how its sort happened to split the scores.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Run:
    """What one process measured. `start` is the time to a session, which no job's total has."""

    start: float
    seconds: dict[str, float]
    answers: dict[str, list[float]]


def run(job: str, side: str, folder: Path, args: argparse.Namespace) -> Run:
    settings = ["spark.ui.enabled=false", "spark.ui.showConsoleProgress=false"]
    heap = 2 + round(46 * min(args.scale, 1))
    submit = ["--master", "local[*]", "--driver-memory", f"{heap}g"]
    env = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    if side == "Lockstep":
        submit += ["--jars", os.environ.get("LOCKSTEP_JAR", f"{ROOT}/bundle/target/lockstep.jar")]
        settings += [f"spark.lockstep.backend={args.backend}"]
        paths = [str(ROOT / "python/src"), os.environ.get("PYTHONPATH")]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    submit += [word for setting in settings + args.conf for word in ("--conf", setting)]
    env["PYSPARK_SUBMIT_ARGS"] = shlex.join([*submit, "pyspark-shell"])

    output, log = (args.folder / f"{job}-{side}.{end}" for end in ("json", "log"))
    command = [sys.executable, *(["-m", "lockstep", "run"] if side == "Lockstep" else [])]
    command += [str(HERE / "jobs/job.py"), job, str(folder), str(output)]
    if not succeeds(command, env, log):
        raise SystemExit(f"{log.read_text()[-6000:]}\n{job} failed or hung on {side}.")
    result = json.loads(output.read_text())
    start, steps = result["seconds"].pop("start"), result["seconds"]
    return Run(start, {**steps, "total": sum(steps.values())}, result["answers"])


def succeeds(command: Sequence[str], env: dict[str, str], log: Path) -> bool:
    with log.open("w") as out:
        process = subprocess.Popen(command, env=env, stdout=out, stderr=out, start_new_session=True)
    try:
        return process.wait(LIMIT_SECONDS) == 0
    except subprocess.TimeoutExpired:
        return False
    finally:
        with suppress(ProcessLookupError):  # The group has Spark's JVM, which may be left.
            os.killpg(process.pid, signal.SIGKILL)


def row(job: str, step: str, times: Sequence[Sequence[float]]) -> str:
    """Gives each side's median, its range if there were several rounds, and the ratio."""
    medians = [statistics.median(side) for side in times]
    cells = [
        f"{median:.2f} s" + (f" ({min(side):.2f} to {max(side):.2f})" if len(side) > 1 else "")
        for median, side in zip(medians, times, strict=True)
    ]
    ratio = [f"{medians[0] / medians[1]:.1f}x"] if len(times) == 2 else []
    return f"| {' | '.join([job, step, *cells, *ratio])} |"


def differences(stock: Run, ours: Run) -> dict[str, float]:
    return {
        name: float(np.abs(np.subtract(ours.answers[name], values)).max() / np.abs(values).max())
        for name, values in stock.answers.items()
    }


def compare(args: argparse.Namespace) -> None:
    sides = [args.only] if args.only else SIDES
    titles = ["Job", "Step", *sides, *([] if args.only else ["Faster by"])]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    gaps: dict[str, float] = {}
    for job in args.jobs or DEFAULT_JOBS:
        folder = DATA[job].write(args.folder, args.scale)
        rounds = [[run(job, side, folder, args) for side in sides] for _ in range(args.rounds)]
        by_side = list(zip(*rounds, strict=True))
        print(row(job, "(starting Spark)", [[r.start for r in runs] for runs in by_side]))
        for step in rounds[0][0].seconds:
            print(row(job, step, [[r.seconds[step] for r in runs] for runs in by_side]), flush=True)
        if not args.only:
            found = [differences(*pair) for pair in rounds]
            gaps |= {f"{job} {name}": np.max([f[name] for f in found]) for name in found[0]}
    if gaps:
        print("\nThe answers differ by:", ", ".join(f"{k} {gap:.0e}" for k, gap in gaps.items()))
    if wrong := [name for name, gap in gaps.items() if not gap <= TOLERANCE]:
        raise SystemExit(f"These are not MLlib's answers, within {TOLERANCE}: {', '.join(wrong)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(DATA)}; by default the first 4")
    parser.add_argument("--backend", choices=["nccl", "cpu"], default="nccl")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of rows")
    parser.add_argument("--rounds", type=int, default=1, help="fresh processes for each side")
    parser.add_argument("--only", choices=SIDES, help="runs one side, and so checks no answers")
    parser.add_argument("--conf", action="append", default=[], help="key=value, for both sides")
    parser.add_argument("--folder", type=Path, help="keeps the data, the logs and the answers")
    args = parser.parse_args()
    if args.rounds < 1 or args.scale <= 0 or set(args.jobs) - set(DATA):
        parser.error(f"Give a positive scale and rounds, and jobs from {', '.join(DATA)}.")
    with tempfile.TemporaryDirectory() as temporary:
        args.folder = args.folder or Path(temporary)
        compare(args)


if __name__ == "__main__":
    main()
