"""The tab in a real history server, and the same event log in one that lacks the jar."""

import json
import os
from contextlib import contextmanager

import pytest
from support import SPARK_HOME, answers, eventually, fetch, free_port, python, running

import lockstep

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    python(
        """
        import sys, time
        from contextlib import suppress
        from pathlib import Path
        import lockstep
        from lockstep.ml import KMeans

        builder = lockstep.configure().config("spark.eventLog.dir", sys.argv[1])
        builder.config("spark.eventLog.enabled", "true").config("spark.eventLog.compress", "false")
        spark = builder.getOrCreate()
        rows = spark.range(100).selectExpr("array(randn(1)) as features")
        KMeans(ranks=2, options={"timeout": "77s"}).fit(rows)
        deadline = time.monotonic() + 60
        # The fit's end is written after a pause, and the failure below only as Spark stops.
        while not any(
            b"SnapshotEvent" in line and b"succeeded" in line.lower()
            for file in Path(sys.argv[1]).rglob("*local-*")
            if file.is_file()
            for line in file.read_bytes().splitlines()
        ):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        with suppress(Exception):
            KMeans().fit(rows.where(f"raise_error('{sys.argv[2]}') is null"))
        spark.stop()
        """,
        folder,
        MARKUP,
    )
    return folder


@contextmanager
def history_server(logs, folder, class_path):
    """Yields the address of the one application."""
    port = free_port()
    settings = {"fs.logDirectory": logs, "ui.port": port, "store.path": folder / "store"}
    options = " ".join(f"-Dspark.history.{key}={value}" for key, value in settings.items())
    env = {
        **os.environ,
        "SPARK_HISTORY_OPTS": f"{options} -XX:TieredStopAtLevel=1",
        "SPARK_DAEMON_CLASSPATH": class_path,
    }
    command = [SPARK_HOME / "bin/spark-class", "org.apache.spark.deploy.history.HistoryServer"]
    (folder / "store").mkdir(exist_ok=True)
    with running(folder / "server.log", *command, env=env):
        root = f"http://127.0.0.1:{port}"
        listed = eventually(lambda: json.loads(answers(f"{root}/api/v1/applications") or "[]"), 90)
        assert listed[0]["attempts"][0]["completed"]
        yield f"{root}/history/{listed[0]['id']}"


def test_the_tab_has_the_last_fit_and_shows_a_failure_as_text(logs, tmp_path):
    with history_server(logs, tmp_path, str(lockstep.jar())) as application:
        assert "/lockstep/" in fetch(f"{application}/jobs/")
        page = fetch(f"{application}/lockstep/")

    assert "&lt;img src=x onerror=alert(1)&gt;" in page
    assert MARKUP not in page
    for text in ("KMeans_", "2 rank(s) on cpu", "timeout=77s", "succeeded", "allReduce", "cpu: 3"):
        assert text in page
    assert page.count("<td>host memory</td>") == 3  # For two ranks, and once for their executor.


def test_a_server_without_the_jar_opens_the_log(logs, tmp_path):
    # Logs that are already stored name this class.
    event = '"Event":"dev.lockstep.internal.spark.shim.ui.SnapshotEvent"'
    assert any(
        event in file.read_text()
        for file in logs.rglob("*local-*")
        if file.is_file() and file.suffix != ".crc"
    )
    with history_server(logs, tmp_path, "") as application:
        page = fetch(f"{application}/jobs/")

    assert "KMeans_" in page
    assert "/lockstep/" not in page
