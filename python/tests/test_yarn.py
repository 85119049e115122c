"""Applications on a real ResourceManager and two NodeManagers, all on loopback."""

import json
import os
import re
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from support import PLUGIN, ROOT, SPARK_HOME, answers, eventually, free_port, run, running

import lockstep

SERVERS = "org.apache.hadoop.yarn.server"
SCHEDULER = f"{SERVERS}.resourcemanager.scheduler.fifo.FifoScheduler"
# What YARN's servers need beyond Spark's jars.
LIBRARIES = [f"org.bouncycastle:bc{part}-jdk18on:1.78.1" for part in ("prov", "pkix", "util")]
LIBRARIES += ["javax.xml.bind:jaxb-api:2.2.11", "javax.activation:activation:1.1.1"]

JOB = """
import json, sys
import lockstep
from lockstep.ml import KMeans

spark = lockstep.configure().getOrCreate()
points = spark.range(1000).selectExpr("array(randn(1) + if(id < 300, 0, 20)) as features")
sizes = sorted(KMeans(k=2, ranks=2).fit(points).summary.clusterSizes)
counts = lockstep.run(points, lambda comm, batches: sum(map(len, batches)), ranks=2)
with open(sys.argv[1], "w") as out:
    json.dump([*sizes, sum(counts)], out)
spark.stop()
"""


def write_site(folder, settings):
    folder.mkdir()
    entries = (
        f"<property><name>yarn.{key}</name><value>{value}</value></property>"
        for key, value in settings.items()
    )
    (folder / "yarn-site.xml").write_text(f"<configuration>{''.join(entries)}</configuration>")
    return folder


def addresses(prefix, *names):
    return {f"{prefix}.{name}address": f"127.0.0.1:{free_port()}" for name in names}


def end_containers(folder):
    """A NodeManager starts each in a session of its own, and notes its id in a file."""
    for file in folder.glob("local-*/nmPrivate/**/*.pid"):
        with suppress(ProcessLookupError, FileNotFoundError):
            os.killpg(int(file.read_text()), signal.SIGKILL)


@pytest.fixture(scope="module")
def yarn(tmp_path_factory):
    """Yields the environment of a client."""
    folder = tmp_path_factory.mktemp("yarn")
    client = next(SPARK_HOME.glob("jars/hadoop-client-api-*.jar"))
    minicluster = f"org.apache.hadoop:hadoop-client-minicluster:{client.stem.split('-')[-1]}"
    for artifact in (minicluster, *LIBRARIES):
        copy = ["dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}"]
        run("mvn", "-q", "-B", "-N", *copy, cwd=ROOT)
    names = ["", "scheduler.", "resource-tracker.", "admin.", "webapp."]
    common = addresses("resourcemanager", *names) | {
        "resourcemanager.hostname": "127.0.0.1",
        "resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
        "resourcemanager.scheduler.class": SCHEDULER,
        "scheduler.minimum-allocation-mb": 128,
        "nodemanager.vmem-check-enabled": "false",
        "nodemanager.disk-health-checker.enable": "false",
        "nodemanager.env-whitelist": "JAVA_HOME,PATH,SPARK_LOCAL_IP",
    }
    java = re.search(r"java.home = (.*)", run("sh", "-c", "java -XshowSettings -version 2>&1"))[1]
    env = {**os.environ, "JAVA_HOME": java, "SPARK_HOME": str(SPARK_HOME)}

    processes = []

    def metrics():
        assert all(process.poll() is None for process in processes), f"See the logs in {folder}."
        return answers(f"http://{common['resourcemanager.webapp.address']}/ws/v1/cluster/metrics")

    with ExitStack() as servers:

        def start(name, main, settings):
            conf = write_site(folder / name, common | settings)
            path = f"{conf}:{folder}/*:{SPARK_HOME}/jars/*"
            command = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", path]
            command += ["--add-opens=java.base/java.lang=ALL-UNNAMED", f"{SERVERS}.{main}"]
            processes.append(
                servers.enter_context(running(folder / f"{name}.log", *command, env=env))
            )
            return conf

        servers.callback(end_containers, folder)
        conf = start("manager", "resourcemanager.ResourceManager", {})
        eventually(metrics, 90)
        for node in range(2):
            own = addresses("nodemanager", "", "localizer.", "webapp.") | {
                "nodemanager.hostname": "127.0.0.1",
                "nodemanager.local-dirs": folder / f"local-{node}",
                "nodemanager.log-dirs": folder / f"logs-{node}",
                "nodemanager.resource.memory-mb": 3072,
            }
            start(f"node-{node}", "nodemanager.NodeManager", own)
        eventually(lambda: '"activeNodes":2' in metrics(), 90)
        yield {**env, "HADOOP_CONF_DIR": str(conf)}


def submit(env, folder, *arguments, **settings):
    # Spark would otherwise upload all of its jars.
    settings |= {
        "spark.yarn.jars": f"local:{SPARK_HOME}/jars/*",
        "spark.yarn.stagingDir": folder,
        "spark.yarn.report.interval": "200ms",
        "spark.yarn.maxAppAttempts": 1,
        "spark.yarn.am.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.memory": "640m",
    }
    options = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    return run(SPARK_HOME / "bin/spark-submit", "--master", "yarn", *options, *arguments, env=env)


def test_a_java_job_in_client_mode_with_jars(yarn, tmp_path):
    examples = ROOT / "examples/target/lockstep-examples.jar"
    output = submit(
        yarn,
        tmp_path,
        *("--num-executors", 2, "--jars", lockstep.jar(), "--conf", f"spark.plugins={PLUGIN}"),
        *("--class", "dev.lockstep.examples.AllReduce", examples),
    )
    for rank in range(2):
        assert f"rank {rank} of 2, cpu on host memory: every sum is [500500.0]" in output


def test_a_python_fit_in_cluster_mode_under_dynamic_allocation(yarn, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    wheel = next(Path(lockstep.__file__).parents[2].glob("*.whl"))
    submit(
        yarn,
        tmp_path,
        *("--deploy-mode", "cluster", "--jars", lockstep.jar(), "--py-files", wheel),
        *(tmp_path / "job.py", tmp_path / "result.json"),
        **{
            "spark.pyspark.python": sys.executable,
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.eventLog.dir": tmp_path,
            "spark.dynamicAllocation.enabled": "true",
            "spark.dynamicAllocation.shuffleTracking.enabled": "true",
            "spark.dynamicAllocation.maxExecutors": 2,
        },
    )

    assert json.loads((tmp_path / "result.json").read_text()) == [300, 700, 1000]
    events = map(json.loads, next(tmp_path.glob("application_*")).read_text().splitlines())
    last = json.loads([event for event in events if "Snapshot" in event["Event"]][-1]["json"])
    # The size of a container: the heap, and Spark's least overhead.
    sizes = [device["total"] for executor in last["executors"] for device in executor["devices"]]
    assert sizes == [(640 + 384) << 20] * 2
