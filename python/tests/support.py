import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyspark
from pyspark.ml.linalg import Vectors

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ROOT / "compatibility"
SPARK_HOME = Path(pyspark.__file__).parent
SPARK_4 = not pyspark.__version__.startswith("3.")
PLUGIN = "dev.lockstep.plugin.LockstepPlugin"


def run(*command, **options):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-6000:]
    return done.stdout


def python(code, *arguments, **options):
    """Runs code in a fresh process."""
    return run(sys.executable, "-c", textwrap.dedent(code), *arguments, **options)


def pip(command, *arguments):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    return run(sys.executable, "-m", "pip", command, *offline, *arguments)


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(0.1)
    return result


def frame(spark, count=300, features=4):
    random = np.random.default_rng(1)
    x = random.normal(size=(count, features)) * np.arange(1, features + 1)
    labels = x[:, 0] - x[:, 1] + random.normal(size=count) > 0
    rows = [(float(label), Vectors.dense(row)) for label, row in zip(labels, x, strict=True)]
    return spark.createDataFrame(rows, ["label", "features"])


def loads(spark):
    """Counts the times that rows were loaded, which only Lockstep does."""
    return spark._jvm.dev.lockstep.internal.spark.resident.ResidentDataTracker.loadsStarted()


def java_class(stage):
    return stage._java_obj.getClass().getName()


DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with DIRECT.open(url, timeout=60) as answer:
        return answer.read().decode()


def answers(url):
    try:
        return fetch(url)
    except OSError:
        return ""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(log, *command, **options):
    """Runs a server, and afterwards ends it with all that it has started."""
    with log.open("w") as out:
        process = subprocess.Popen(
            [str(word) for word in command],
            stdout=out,
            stderr=out,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
