"""The settings that spark-submit will have when PySpark starts it.

A value in a session's builder replaces these, so `configure` reads them in order to append to
them. It cannot ask Spark: starting the JVM would fix the driver's memory and class path before
the user's later `config` calls.
"""

import os
import re
import shlex
from argparse import ArgumentParser
from pathlib import Path

_VARIABLE = "PYSPARK_SUBMIT_ARGS"


def launch_settings() -> dict[str, str]:
    """Returns the settings of Spark's properties files, and over them those of the arguments."""
    parser = _jars_parser()
    parser.add_argument("--packages")
    parser.add_argument("--conf", "-c", action="append", default=[])
    parser.add_argument("--properties-file", type=Path)
    parser.add_argument("--load-spark-defaults", action="store_true")
    given, _ = parser.parse_known_args(_arguments())

    settings = {}
    if given.properties_file is None or given.load_spark_defaults:
        settings.update(_properties(_conf_folder() / "spark-defaults.conf"))
    if given.properties_file is not None:
        settings.update(_properties(given.properties_file))
    settings.update(entry.partition("=")[::2] for entry in given.conf)
    flags = {"spark.jars": given.jars, "spark.jars.packages": given.packages}
    return settings | {key: value for key, value in flags.items() if value is not None}


def set_submit_jars(jars: str) -> None:
    """Makes this list spark-submit's `--jars`, in place of any that it had."""
    _, others = _jars_parser().parse_known_args(_arguments())
    os.environ[_VARIABLE] = shlex.join(["--jars", jars, *others])


def _arguments() -> list[str]:
    return shlex.split(os.environ.get(_VARIABLE) or "pyspark-shell")


def _jars_parser() -> ArgumentParser:
    parser = ArgumentParser(prog=_VARIABLE, add_help=False, allow_abbrev=False)
    parser.add_argument("--jars")
    return parser


def _conf_folder() -> Path:
    from pyspark.find_spark_home import _find_spark_home

    return Path(os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home()) / "conf")


def _properties(file: Path) -> dict[str, str]:
    """Reads a file as Spark does: in UTF-8, with the values trimmed."""
    if not file.is_file():
        return {}
    # Imported late, as PySpark is, since only starting a session needs it.
    from jproperties import Properties  # type: ignore[import-untyped]

    text = file.read_text("utf-8", "replace")
    entries = Properties()
    # The library takes a comment that starts with a colon for metadata, and may refuse it.
    entries.load(re.sub(r"(?m)^[ \t]*[#!]:", "#  ", text))
    return {key: value.strip() for key, value in entries.properties.items()}
