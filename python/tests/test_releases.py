"""The package and the scripts against the records of each release."""

import json
import os
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from python_api import breaks, describe
from support import RELEASES, ROOT

import lockstep
from lockstep import ml
from lockstep._drop_in import HasRanks

SCRIPT_LINES = [
    line
    for file in RELEASES.glob("*/scripts.txt")
    for line in file.read_text().splitlines()
    if not line.startswith("#")
]


@pytest.mark.parametrize(
    "file", sorted(RELEASES.glob("*/python.json")), ids=lambda file: file.parent.name
)
def test_a_releases_names_and_parameters_still_hold(file):
    assert list(breaks(json.loads(file.read_text()))) == []


@pytest.mark.parametrize(
    ("owner", "name", "replacement", "report"),
    [
        (lockstep, "jar", None, "lockstep:jar is gone"),
        (lockstep, "jar", "text", "is a str, and was a function"),
        (lockstep, "jar", lambda version=13: 0, "no longer takes cuda"),
        (lockstep, "jar", lambda *, cuda=13: 0, "no longer takes cuda"),
        (lockstep, "jar", lambda first=0, cuda=13: 0, "takes cuda in another place"),
        (lockstep, "jar", lambda cuda=12: 0, "no longer has the default cuda=13"),
        (lockstep, "jar", lambda cuda=13, *, more: 0, "now requires more"),
        (HasRanks, "getRanks", None, "lockstep.ml:KMeans.getRanks is gone"),
        (ml.PCA, "setParams", lambda self, *, ranks=None, options=None: 0, "any params"),
        (ml, "PCA", ml.KMeans, "is no longer a pyspark.ml.feature.PCA"),
    ],
)
def test_the_check_reports_a_break(monkeypatch, owner, name, replacement, report):
    before = describe()
    if replacement is None:
        monkeypatch.delattr(owner, name)
    else:
        monkeypatch.setattr(owner, name, replacement)

    assert report in "\n".join(breaks(before))


def test_the_check_allows_a_new_optional_parameter(monkeypatch):
    before = describe()
    monkeypatch.setattr(lockstep, "jar", lambda cuda=13, more=None: 0)

    assert list(breaks(before)) == []


@pytest.fixture(scope="module")
def printing_programs(tmp_path_factory):
    """Returns an environment in which the programs that the scripts start print their arguments."""
    home = tmp_path_factory.mktemp("home")
    (home / "bin").mkdir()
    programs = {name: f'echo {name} "$@"' for name in ("spark-submit", "java", "mvn")}
    programs["nvidia-smi"] = "printf '0, GPU-aa-1\\n1, GPU-bb-2\\n'"
    for name, body in programs.items():
        (home / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (home / "bin" / name).chmod(0o755)
    return {
        "PATH": f"{home}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": os.environ["PYTHONPATH"],
        "SPARK_HOME": str(home),
    }


@pytest.mark.parametrize("line", SCRIPT_LINES, ids=lambda line: line.split(" => ")[0])
def test_a_releases_command_still_works(printing_programs, line):
    command, pattern = line.split(" => ")

    done = subprocess.run(
        command, shell=True, cwd=ROOT, env=printing_programs, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert fnmatchcase(done.stdout.strip(), pattern)
