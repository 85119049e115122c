"""Reads what spark-submit will be told when PySpark starts it. A builder's value replaces these."""

import os
import re
import shlex
from itertools import pairwise
from pathlib import Path

_FLAGS = {"--jars": "spark.jars", "--packages": "spark.jars.packages"}


def submit_arguments() -> list[str]:
    """Returns the words of PYSPARK_SUBMIT_ARGS, with each flag apart from its value."""
    words = shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))
    joined = tuple(f"{flag}=" for flag in [*_FLAGS, "--conf", "--properties-file"])
    return [part for word in words for part in word.split("=", 1 if word.startswith(joined) else 0)]


def add_submit_jars(jars: str) -> None:
    """Has spark-submit take this list, over any that it would have."""
    words = submit_arguments() or ["pyspark-shell"]
    while "--jars" in words:
        del words[words.index("--jars") : words.index("--jars") + 2]
    os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join(["--jars", jars, *words])


def launch_settings() -> dict[str, str]:
    pairs = list(pairwise(submit_arguments()))
    flags = dict(pairs)
    named = flags.get("--properties-file")
    settings = {}
    if named is None or "--load-spark-defaults" in flags:
        settings.update(_properties(_conf_folder() / "spark-defaults.conf"))
    if named is not None:
        settings.update(_properties(Path(named)))
    for flag, value in pairs:
        if flag in ("--conf", "-c"):
            key, _, text = value.partition("=")
            settings[key] = text
    settings.update({key: flags[flag] for flag, key in _FLAGS.items() if flag in flags})
    return settings


def _conf_folder() -> Path:
    from pyspark.find_spark_home import _find_spark_home

    return Path(os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home()) / "conf")


def _properties(file: Path) -> dict[str, str]:
    """Reads Java's format, as far as lists of paths and classes need it."""
    if not file.is_file():
        return {}
    text = re.sub(r"(?m)^[ \t]*[#!].*", "", file.read_text("utf-8", "replace"))
    text = re.sub(r"\\\n[ \t]*", "", text)
    entries = re.findall(r"(?m)^[ \t]*([^\s=:]+)[ \t]*[=:]?[ \t]*(.*)", text)
    return {key: re.sub(r"\\(.)", r"\1", value).strip() for key, value in entries}
