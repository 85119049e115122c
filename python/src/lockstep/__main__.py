"""Runs a PySpark script on Lockstep, checks a cluster, or prints the path of a packaged file."""

import argparse
import runpy
import sys
from pathlib import Path

from lockstep import discovery_script, install, jar
from lockstep._submit import submit

_COMMANDS = {
    "run": "runs an unchanged PySpark script on Lockstep",
    "doctor": "checks a cluster's set-up",
    "bench": "times collectives on a cluster",
    "jar": "prints the path of the jar",
    "discovery-script": "prints the path of the script that finds an executor's GPUs",
    "main": "prints the path of this program, for spark-submit",
}
# The jar parses the arguments of these.
_IN_JAR = ("doctor", "bench")


def main() -> None:
    cuda = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    cuda.add_argument("--cuda", type=int, choices=[12, 13], help="of the executors; by default 13")
    parser = argparse.ArgumentParser("python -m lockstep", description=__doc__, parents=[cuda])
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {
        name: commands.add_parser(
            name,
            help=text,
            parents=[cuda],
            add_help=name not in _IN_JAR,
            allow_abbrev=name not in _IN_JAR,
        )
        for name, text in _COMMANDS.items()
    }
    parsers["run"].add_argument("script", nargs=argparse.REMAINDER, help="and its arguments")
    args, rest = parser.parse_known_args()
    version = getattr(args, "cuda", None)

    if args.command in _IN_JAR:
        submit(jar(version or 13), args.command, rest)
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    elif args.command == "run":
        if not args.script:
            parsers["run"].error("Name a script, as in: python -m lockstep run job.py")
        if not Path(args.script[0]).exists():
            parsers["run"].error(f"There is no file {args.script[0]}.")
        install(cuda=version)
        run(args.script)
    elif args.command == "jar":
        print(jar(version or 13))
    else:
        print(Path(__file__).resolve() if args.command == "main" else discovery_script())


def run(command: list[str]) -> None:
    """Runs a script as `python` does: as `__main__`, with its own folder first on the path."""
    script = Path(command[0]).absolute()
    sys.argv = command
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = str(script.resolve().parent)
    runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    main()
