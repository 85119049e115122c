"""What the scripts that run Maven print, with the real Maven on a project that has no sources."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

POM = """<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><version>1</version>
<artifactId>{}</artifactId><packaging>pom</packaging><modules>{}</modules></project>"""


@pytest.mark.parametrize(
    ("command", "after_maven"),
    [
        (["bash", "spark/launch", "app.jar", "Main", "--"], "spark/submit: No such file"),
        (["bash", "bin/gpu-check", "benchmarks"], "compare.py"),
        ([sys.executable, "python/setup.py", "build_py"], "lockstep/files"),
    ],
)
def test_a_build_prints_no_colour_codes(tmp_path, command, after_maven):
    (tmp_path / command[1]).parent.mkdir()
    shutil.copy(ROOT / command[1], tmp_path / command[1])
    shutil.copytree(ROOT / ".mvn", tmp_path / ".mvn")
    (tmp_path / "setup.cfg").write_text("[options]\npackages = bundle\n")
    modules = ["bundle", "cuda12"]
    listed = "".join(f"<module>{name}</module>" for name in modules)
    (tmp_path / "pom.xml").write_text(POM.format("root", listed))
    for name in modules:
        (tmp_path / name).mkdir()
        (tmp_path / name / "pom.xml").write_text(POM.format(name, ""))

    env = {**os.environ, "SPARK_HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert after_maven in done.stderr
    assert "\x1b" not in done.stdout + done.stderr
