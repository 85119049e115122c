"""Unchanged scripts, each in a process of its own, since `install` changes PySpark's classes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import PLUGIN, SPARK_HOME, python, run

import lockstep

JOB = Path(__file__).parent / "unchanged_job.py"
RUN = [sys.executable, "-m", "lockstep", "run"]


def test_a_script_runs_on_lockstep_and_what_it_saves_runs_without(tmp_path):
    # Only the driver finds the package, in the folder that it starts in.
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    site = Path(lockstep.__file__).parents[1]

    ours = json.loads(run(*RUN, JOB, tmp_path, env=env, cwd=site))
    plain = json.loads(run(sys.executable, JOB, tmp_path, tmp_path, env=env))

    assert (ours["plugins"], plain["plugins"]) == (PLUGIN, "")
    assert ours["metrics"] == pytest.approx(plain["metrics"])
    assert ours["area"] == pytest.approx(plain["area"])
    # Each stage loads once for the grid and once for the best model. Then on, and then off.
    assert ours["loads"] == [4, 5, 5]
    assert ours["fitted"].startswith("dev.lockstep.")
    assert ours["plans"][0] == ours["plans"][1]
    assert ours["worker"] == ["pyspark.ml.feature", None]
    saved = [file for file in (tmp_path / "tuned").rglob("*") if file.is_file()]
    assert len(saved) > 5
    assert [file for file in saved if b"lockstep" in file.read_bytes()] == []


def test_spark_submit_runs_a_script_that_makes_contexts(tmp_path):
    (tmp_path / "job.py").write_text(
        """
import sys
from pyspark import SparkConf, SparkContext
from pyspark.ml.clustering import KMeans
from pyspark.sql import SparkSession
for conf in None, SparkConf().set("spark.lockstep.accelerate", "true"):
    with SparkContext(conf=conf) as context:
        rows = SparkSession(context).sql("select array(1d * id) features from range(4)")
        model = KMeans(maxIter=1, initMode="random").fit(rows)
        kind = model._java_obj.getClass().getName().split(".")[0]
        print(sys.argv[1:], kind, context.getConf().get("spark.plugins"))
"""
    )
    main = run(sys.executable, "-m", "lockstep", "main").strip()
    submit = [SPARK_HOME / "bin/spark-submit", "--conf", "spark.lockstep.accelerate=false"]

    output = run(*submit, main, "run", "job.py", "-x", cwd=tmp_path)

    assert "['-x'] org None\n" in output
    assert f"['-x'] dev {PLUGIN}\n" in output


def test_a_script_gets_its_arguments_its_folder_and_its_exit_code(tmp_path):
    (tmp_path / "helper.py").write_text("CODE = 7")
    (tmp_path / "job.py").write_text(
        "import pickle, sys, helper\n"
        "class Mine: pass\n"
        "print(__name__, __file__, sys.argv, type(pickle.loads(pickle.dumps(Mine()))) is Mine)\n"
        "sys.exit(helper.CODE)"
    )
    arguments = [tmp_path / "job.py", "--help", "--", "--cuda", "a b"]

    ours, plain = (
        subprocess.run([*start, *arguments], capture_output=True, text=True, timeout=60)
        for start in ([*RUN, "--cuda", "12"], [sys.executable])
    )

    assert (ours.returncode, ours.stdout) == (7, plain.stdout)


@pytest.mark.parametrize(
    ("words", "message"), [([], "Name a script"), (["no.py"], "no file no.py")]
)
def test_run_needs_a_script(words, message):
    done = subprocess.run([*RUN, *words], capture_output=True, text=True, timeout=60)

    assert done.returncode == 2
    assert message in done.stderr


def test_install_reaches_earlier_imports_once_and_keeps_their_signatures():
    python(
        """
        import inspect, lockstep
        from pyspark import SparkContext
        from pyspark.ml.clustering import KMeans
        before = KMeans._fit_java, inspect.signature(SparkContext)
        lockstep.install()
        lockstep.install()
        assert (KMeans._fit_java.__wrapped__, inspect.signature(SparkContext)) == before
        """
    )
    with pytest.raises(ValueError, match="Use 12 or 13"):
        lockstep.install(cuda=11)
