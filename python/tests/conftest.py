"""The tests use the package as users get it: built as a wheel, and installed from that file."""

import fcntl
import os
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT, pip

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ.pop("SPARK_HOME", None)


def pytest_configure(config):
    folder = tempfile.TemporaryDirectory(prefix="lockstep-tests-")
    config.add_cleanup(folder.cleanup)
    work = Path(folder.name)
    with Path(__file__).open() as lock:  # Runs for several PySparks share one build folder.
        fcntl.flock(lock, fcntl.LOCK_EX)
        pip("wheel", "--wheel-dir", work, ROOT / "python")
    pip("install", "--target", work / "site", *work.glob("*.whl"))
    sys.path.insert(0, str(work / "site"))
    os.environ["PYTHONPATH"] = str(work / "site")

    (work / "spark-defaults.conf").write_text(
        f"spark.master {os.environ.get('LOCKSTEP_MASTER', 'local[2]')}\n"
        "spark.ui.enabled false\n"
        "spark.ui.showConsoleProgress false\n"
        "spark.sql.shuffle.partitions 2\n"
        f"spark.sql.warehouse.dir {work / 'warehouse'}\n"
        "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1\n"
        "spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1\n"
        f"spark.lockstep.backend {os.environ.get('LOCKSTEP_BACKEND', 'cpu')}\n"
    )
    if "LOCKSTEP_MASTER" in os.environ:
        with (work / "spark-defaults.conf").open("a") as defaults:
            defaults.write("spark.lockstep.shareGpus true\n")
    os.environ["SPARK_CONF_DIR"] = str(work)


@pytest.fixture(scope="session")
def spark():
    from pyspark.sql import SparkSession

    import lockstep

    builder = SparkSession.builder.config("spark.ui.enabled", "true").config("spark.ui.port", "0")
    session = lockstep.configure(builder).getOrCreate()
    yield session
    session.stop()
