"""Installs Lockstep in each of the ways that the manual gives."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from support import PLUGIN, ROOT, SPARK_HOME, pip, python, run

import lockstep

VERSION = re.search(r"<version>(.*)</version>", (ROOT / "pom.xml").read_text())[1]
NVIDIA_SMI = "#!/bin/sh\nprintf '0, GPU-aa-1\\n1, GPU-bb-2\\n'\n"


def readme_block(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]


@pytest.fixture
def empty_home(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    env = {**os.environ, "HOME": str(home), "JAVA_TOOL_OPTIONS": f"-Duser.home={home}"}
    del env["SPARK_CONF_DIR"]
    return env


def test_the_wheel_has_the_jars_version_and_both_builds():
    from importlib.metadata import version

    assert version("lockstep") == VERSION.replace("-SNAPSHOT", ".dev0")
    assert (lockstep.jar().parent.parent / "py.typed").exists()
    for cuda in (12, 13):
        path = run(sys.executable, "-m", "lockstep", "jar", "--cuda", cuda).strip()
        with zipfile.ZipFile(path) as jar:
            glue = jar.read("org/bytedeco/cuda/linux-x86_64/libjnicudart.so")
        assert f"libcudart.so.{cuda}".encode() in glue


def test_both_builds_have_the_same_kernels_and_other_resources():
    def resources(cuda):
        with zipfile.ZipFile(lockstep.jar(cuda)) as jar:
            own = [
                name for name in jar.namelist() if name.startswith(("dev/", "META-INF/services/"))
            ]
            return {name: jar.read(name) for name in own if not name.endswith((".class", "/"))}

    assert any(name.endswith(".cuh") for name in resources(13))
    assert resources(12) == resources(13)


@pytest.mark.parametrize(
    ("cuda", "host", "other"), [(12, 13, "lockstep"), (13, 12, "lockstep-cuda12")]
)
def test_the_wrong_build_names_the_right_one(cuda, host, other, tmp_path):
    for library in ("libcuda.so.1", "libnccl.so.2", f"libcudart.so.{host}"):
        (tmp_path / library).touch()
    command = [SPARK_HOME / "bin/spark-submit", "--conf", f"spark.lockstep.libraryPath={tmp_path}"]
    command += [lockstep.jar(cuda), "doctor", "--option", "backend=nccl"]

    output = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout

    if re.search(rf"libcudart\.so\.{cuda}\S*, found", output) or "cannot load" in output:
        pytest.skip(f"This host has CUDA {cuda} too.")
    assert f"this jar is built for CUDA {cuda}" in output
    assert f"{other}.jar" in output


def test_it_installs_from_a_git_url_and_runs_the_readme(tmp_path, empty_home):
    repository = tmp_path / "repository"
    repository.mkdir()
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *command, cwd=repository)

    pip("install", "--target", tmp_path / "site", f"git+{repository.as_uri()}#subdirectory=python")

    env = {**empty_home, "PYTHONPATH": str(tmp_path / "site")}
    assert "[50000, 50000]" in python(readme_block("python"), env=env, cwd=tmp_path)


def release(folder):
    """Makes a release, which also installs it, and returns its repository."""
    repository = folder / "repository"
    command = ["mvn", "-q", "-B", "-Prelease", "-DskipTests", "-Dspotless.check.skip"]
    command += ["-Dlockstep.url=https://example.org/lockstep"]
    command += [f"-DaltDeploymentRepository=test::{repository.as_uri()}"]
    run(*command, "-pl", "cuda12", "-am", "deploy", cwd=ROOT)

    artifacts = sorted(repository.glob(f"dev/lockstep/*/{VERSION}"))
    assert [path.parent.name for path in artifacts] == ["lockstep", "lockstep-cuda12"]
    for path, cuda in zip(artifacts, (13, 12), strict=True):
        stem = path / f"{path.parent.name}-{VERSION}"
        assert len(list(path.glob("*.jar"))) == 3
        with zipfile.ZipFile(f"{stem}-sources.jar") as sources:
            presets = sources.read("dev/lockstep/internal/cuda/javacpp/Presets.java")
            assert f"CUDA = {cuda};".encode() in presets
            assert "dev/lockstep/barrier/Lockstep.java" in sources.namelist()
        with zipfile.ZipFile(f"{stem}-javadoc.jar") as pages:
            assert "dev/lockstep/ml/KMeans.html" in pages.namelist()
            assert not [name for name in pages.namelist() if "/internal/" in name]
        pom = ElementTree.parse(f"{stem}.pom")
        for element in ("name", "description", "licenses", "developers"):
            assert pom.find(f"{{*}}{element}") is not None
        for element in ("{*}url", "{*}scm/{*}url"):
            assert pom.findtext(element) == "https://example.org/lockstep"
    return repository


def ivy_settings(folder):
    """Returns settings with no repository, so that Spark looks only in the one that it is given."""
    file = folder / "ivy.xml"
    empty = f'<filesystem name="none"><artifact pattern="{folder}/[artifact]"/></filesystem>'
    file.write_text(
        f'<ivysettings><settings defaultResolver="none"/><resolvers>{empty}</resolvers>'
        "</ivysettings>"
    )
    return file


def test_the_command_line_runs_from_pip(tmp_path):
    command = [sys.executable, "-m", "lockstep"]
    report = run(*command, "doctor", "--ranks", 2, "--conf", "spark.lockstep.timeout=41s")
    assert re.search(r"timeout=41s(?s:.*)Ranks 0 .* and 1 (?s:.*)No faults", report)
    results = tmp_path / "bench.json"
    run(*command, "--cuda", 12, "bench", "-e", 16, "--json", results, "--", "--master", "local[1]")
    assert "all_reduce" in results.read_text()


def test_spark_takes_the_pod_template_and_the_image_has_this_version(spark):
    jvm = spark._jvm
    mapper = jvm.com.fasterxml.jackson.databind.ObjectMapper(
        jvm.com.fasterxml.jackson.dataformat.yaml.YAMLFactory()
    )
    pod = mapper.readValue(
        (ROOT / "kubernetes/executor.yaml").read_text(),
        jvm.java.lang.Class.forName("io.fabric8.kubernetes.api.model.Pod"),
    )
    # The model keeps the keys that Kubernetes does not know apart.
    assert set(re.findall(r"additionalProperties=(..)", pod.toString())) == {"{}"}
    mount = pod.getSpec().getContainers()[0].getVolumeMounts()[0]
    assert mount.getName() == pod.getSpec().getVolumes()[0].getName()
    wheels = re.findall(r"lockstep-(.*?)-py3", (ROOT / "kubernetes/Dockerfile").read_text())
    assert set(wheels) == {VERSION}


def test_a_project_outside_builds_against_it_and_runs_the_readme_with_packages(
    tmp_path, empty_home
):
    repository = release(tmp_path)
    source = tmp_path / "src/main/java/Total.java"
    source.parent.mkdir(parents=True)
    source.write_text(
        f"""
        import dev.lockstep.*;
        import dev.lockstep.barrier.Lockstep;
        import java.util.List;
        import org.apache.spark.api.java.*;

        public class Total {{
          public static void main(String[] args) {{
            try (JavaSparkContext spark = new JavaSparkContext()) {{
              JavaRDD<Double> rdd = spark.parallelize(List.of(1.0, 2.0, 4.0));
              {readme_block("java")}
              System.out.println("totals " + totals);
            }}
          }}
        }}
        """
    )
    (tmp_path / "pom.xml").write_text(
        f"""
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>example</groupId><artifactId>total</artifactId><version>1</version>
          <properties><maven.compiler.release>17</maven.compiler.release></properties>
          <dependencies>
            <dependency>
              <groupId>dev.lockstep</groupId><artifactId>lockstep</artifactId>
              <version>{VERSION}</version><scope>provided</scope>
            </dependency>
            <dependency>
              <groupId>org.apache.spark</groupId><artifactId>spark-sql_2.12</artifactId>
              <version>3.5.10</version><scope>provided</scope>
            </dependency>
          </dependencies>
          <build><plugins>
            <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version></plugin>
          </plugins></build>
        </project>
        """.strip()
    )
    run("mvn", "-q", "-B", "package", cwd=tmp_path)

    for artifact in ("lockstep", "lockstep-cuda12"):
        command = [SPARK_HOME / "bin/spark-submit", "--class", "Total"]
        command += ["--packages", f"dev.lockstep:{artifact}:{VERSION}"]
        command += ["--repositories", repository.as_uri(), "--conf", f"spark.plugins={PLUGIN}"]
        command += ["--conf", f"spark.jars.ivySettings={ivy_settings(tmp_path)}"]
        assert "totals [7.0]" in run(*command, tmp_path / "target/total-1.jar", env=empty_home)
    command = [SPARK_HOME / "bin/spark-submit", "--class", "Total", "--jars", lockstep.jar()]
    assert "totals [7.0]" in run(*command, tmp_path / "target/total-1.jar", env=empty_home)


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        (None, ["0", "1"]),
        ("1", ["1"]),
        ("GPU-bb-2, 0", ["GPU-bb-2", "0"]),
        ("0,-1,1", ["0"]),
        ("", "shows no GPU with CUDA_VISIBLE_DEVICES="),
        ("7", "shows no GPU"),
    ],
)
def test_the_discovery_script(visible, expected, tmp_path):
    done = discover(tmp_path, NVIDIA_SMI, visible)

    if isinstance(expected, list):
        assert json.loads(done.stdout) == {"name": "gpu", "addresses": expected}
    else:
        assert done.returncode == 1
        assert expected in done.stderr


def test_the_discovery_script_passes_on_why_nvidia_smi_failed(tmp_path):
    done = discover(tmp_path, "#!/bin/sh\necho no driver; exit 9\n", None)

    assert done.returncode == 1
    assert "no driver" in done.stderr


@pytest.mark.parametrize(
    ("variables", "addresses"),
    [
        ({}, ["0", "1", "2"]),
        ({"ROCR_VISIBLE_DEVICES": "2,GPU-aa,7,1"}, ["2", "GPU-aa"]),
        (
            {
                "ROCR_VISIBLE_DEVICES": "2,1",
                "HIP_VISIBLE_DEVICES": "1",
                "CUDA_VISIBLE_DEVICES": "0",
            },
            ["1"],
        ),
        ({"HIP_VISIBLE_DEVICES": "", "CUDA_VISIBLE_DEVICES": "2"}, ["2"]),
    ],
)
def test_the_discovery_script_finds_amds_gpus(tmp_path, variables, addresses):
    # rocminfo would itself hide and renumber GPUs.
    agents = "".join(
        f"  Uuid:      {uuid}  \n" for uuid in ["CPU-XX", "GPU-aa", "GPU-bb", "GPU-XX"]
    )
    (tmp_path / "rocminfo").write_text(
        f'#!/bin/sh\n[ -z "${{ROCR_VISIBLE_DEVICES+set}}" ] && echo "{agents}"\n'
    )
    (tmp_path / "rocminfo").chmod(0o755)

    done = discover(tmp_path, "#!/bin/sh\nexit 9\n", None, **variables)

    assert json.loads(done.stdout)["addresses"] == addresses


def discover(folder, nvidia_smi, visible, **variables):
    (folder / "nvidia-smi").write_text(nvidia_smi)
    (folder / "nvidia-smi").chmod(0o755)
    env = {"PATH": f"{folder}:{os.environ['PATH']}", **variables}
    env |= {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    return subprocess.run([lockstep.discovery_script()], env=env, capture_output=True, text=True)
