"""Runs a command of the jar through spark-submit."""

import os
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import NoReturn

_SPARKS = ("--master", "--conf", "--jars", "--properties-file")


def submit(jar: Path, command: str, arguments: list[str]) -> NoReturn:
    """Gives Spark the usual options and all after a `--`, and the command the others."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    parser = ArgumentParser(f"python -m lockstep {command}", add_help=False, allow_abbrev=False)
    for option in _SPARKS:
        parser.add_argument(option, dest=option, action="append", default=[])
    given, own = parser.parse_known_args(arguments[:end])
    sparks = [word for name in _SPARKS for value in vars(given)[name] for word in (name, value)]
    program = _spark_submit()
    os.execv(program, [program, *sparks, *arguments[end + 1 :], str(jar), command, *own])


def _spark_submit() -> str:
    try:
        from pyspark.find_spark_home import _find_spark_home

        home = _find_spark_home()
    except ImportError:
        home = os.environ.get("SPARK_HOME")
    program = shutil.which("spark-submit", path=home and str(Path(home) / "bin"))
    if program is None:
        raise SystemExit("There is no spark-submit. Install PySpark, or set SPARK_HOME.")
    return program
