"""Prints where a file of this package is, for spark-submit or a cluster's set-up."""

import argparse

from lockstep import discovery_script, jar


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lockstep", description=__doc__)
    parser.add_argument("file", choices=["jar", "discovery-script"])
    parser.add_argument("--cuda", type=int, choices=[12, 13], default=13, help="of the executors")
    args = parser.parse_args()
    print(jar(args.cuda) if args.file == "jar" else discovery_script())


if __name__ == "__main__":
    main()
