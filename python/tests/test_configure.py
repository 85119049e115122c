import json
import os
import zipfile

import pytest
from support import PLUGIN, SPARK_HOME, python, run

import lockstep

SETTINGS = """
    import json, os, lockstep
    from pyspark.sql import SparkSession
    builder = SparkSession.builder
    for key, value in json.loads(os.environ["GIVEN"]).items():
        builder = builder.config(key, value)
    builder = lockstep.configure(lockstep.configure(builder, cuda=int(os.environ["CUDA"])))
    print(json.dumps({**builder._options, "arguments": os.environ.get("PYSPARK_SUBMIT_ARGS")}))
"""

FIT = """
import lockstep
from lockstep.ml import KMeans
from pyspark.ml.linalg import Vectors
spark = lockstep.configure().master("local-cluster[2,1,1024]").getOrCreate()
rows = spark.createDataFrame([(Vectors.dense(x),) for x in (1.0, 3.0, 11.0, 13.0)], ["features"])
print(sorted(float(centre[0]) for centre in KMeans(k=2, seed=1).fit(rows).clusterCenters()))
print(spark.sparkContext._jsc.sc().listJars())
print(spark._jvm.java.lang.Thread.currentThread().getContextClassLoader().getResource("mine.txt"))
"""


def settings(given, cuda=13, **variables):
    env = {**os.environ, "GIVEN": json.dumps(given), "CUDA": str(cuda), **variables}
    return json.loads(python(SETTINGS, env=env))


def test_it_appends_to_the_builders_values_once():
    options = settings({"spark.jars": "a.jar, b.jar", "spark.plugins": "my.Plugin"})

    assert options["spark.jars"] == f"a.jar,b.jar,{lockstep.jar()}"
    assert options["spark.plugins"] == f"my.Plugin,{PLUGIN}"


def test_it_appends_to_the_defaults_file(tmp_path):
    (tmp_path / "spark-defaults.conf").write_text(
        "# spark.jars no.jar \\\nspark.jars = a.jar,\\\n    b.jar\r\nspark.plugins\tmy.Plugin \n"
    )

    options = settings({}, cuda=12, SPARK_CONF_DIR=str(tmp_path))

    assert options["spark.jars"] == f"a.jar,b.jar,{lockstep.jar(12)}"
    assert options["spark.plugins"] == f"my.Plugin,{PLUGIN}"


def test_it_appends_to_the_submit_arguments():
    others = "--driver-java-options --add-opens=a=b pyspark-shell"
    arguments = f"--jars='my a.jar' --conf=spark.plugins=my.Plugin {others}"

    options = settings({}, PYSPARK_SUBMIT_ARGS=arguments)

    assert options["spark.jars"] == f"my a.jar,{lockstep.jar()}"
    assert options["arguments"].startswith(f"--jars 'my a.jar,{lockstep.jar()}' ")
    assert options["arguments"].endswith(others)
    assert options["spark.plugins"] == f"my.Plugin,{PLUGIN}"


def test_a_properties_file_replaces_the_defaults_unless_both_are_asked_for(tmp_path):
    (tmp_path / "spark-defaults.conf").write_text("spark.jars no.jar\nspark.plugins my.Plugin\n")
    (tmp_path / "mine.conf").write_text("#::::\nspark.jars: caf\\u00e9.jar\n")

    def with_flags(flags):
        arguments = f"--properties-file {tmp_path}/mine.conf {flags} pyspark-shell"
        options = settings({}, SPARK_CONF_DIR=str(tmp_path), PYSPARK_SUBMIT_ARGS=arguments)
        return options["spark.jars"], options["spark.plugins"]

    jars = f"caf\u00e9.jar,{lockstep.jar()}"
    assert with_flags("") == (jars, PLUGIN)
    assert with_flags("--load-spark-defaults") == (jars, f"my.Plugin,{PLUGIN}")
    assert with_flags("-c spark.jars=a.jar") == (f"a.jar,{lockstep.jar()}", PLUGIN)


def test_it_leaves_the_list_to_spark_submit_where_that_adds_packages():
    options = settings({"spark.jars.packages": "my:package:1"})

    assert "spark.jars" not in options
    assert options["arguments"] == f"--jars {lockstep.jar()} pyspark-shell"


def test_it_refuses_a_second_build():
    with pytest.raises(
        AssertionError, match="cuda=12, but Spark already has the build for CUDA 13"
    ):
        settings({"spark.jars": "a.jar,/x/lockstep.jar"}, cuda=12)


def test_it_adds_no_second_copy():
    assert "spark.jars" not in settings({"spark.jars.packages": "dev.lockstep:lockstep:1"})
    assert settings({"spark.jars": "/x/lockstep-1.2.jar"})["spark.jars"] == "/x/lockstep-1.2.jar"


def test_it_refuses_an_unknown_cuda_and_a_connect_client(monkeypatch):
    with pytest.raises(ValueError, match="Use 12 or 13"):
        lockstep.configure(cuda=11)
    monkeypatch.setenv("SPARK_REMOTE", "sc://127.0.0.1")
    with pytest.raises(RuntimeError, match="Start the server with"):
        lockstep.configure()


@pytest.mark.parametrize("launcher", ["python", "spark-submit"])
def test_executors_and_the_driver_get_our_jar_and_the_users(launcher, tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.jar", "w") as jar:
        jar.writestr("mine.txt", "")
    (tmp_path / "job.py").write_text(FIT)
    home = tmp_path / "spark"  # A local cluster's workers write there.
    home.mkdir()
    for folder in ("bin", "jars", "python"):
        (home / folder).symlink_to(SPARK_HOME / folder)
    scala = next(SPARK_HOME.glob("jars/spark-core_*")).name.split("_")[1].split("-")[0]
    env = {**os.environ, "SPARK_HOME": str(home), "SPARK_SCALA_VERSION": scala}

    if launcher == "python":
        env["PYSPARK_SUBMIT_ARGS"] = "--jars mine.jar pyspark-shell"
        output = python(FIT, env=env, cwd=tmp_path)
    else:
        output = run(
            home / "bin/spark-submit", "--jars", "mine.jar", "job.py", env=env, cwd=tmp_path
        )

    centres, jars, resource = output.splitlines()[-3:]
    assert centres == "[2.0, 12.0]"
    assert "mine.jar" in jars
    assert "lockstep.jar" in jars
    assert resource.endswith("mine.jar!/mine.txt")
