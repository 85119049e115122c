"""Spark ML estimators at GPU speed, and collectives for Python functions.

`install` runs unchanged PySpark code on Lockstep. Or `configure` sets up a session, and
`lockstep.ml` has the classes. `run` and `map_in_arrow` run a function on every rank.
"""

from lockstep._errors import LockstepError
from lockstep._files import discovery_script, jar
from lockstep._install import install
from lockstep._models import accelerate
from lockstep._ranks.communicator import Communicator
from lockstep._ranks.job import map_in_arrow, run
from lockstep._saved import copy_for_plain_spark
from lockstep._session import configure

__all__ = [
    "Communicator",
    "LockstepError",
    "accelerate",
    "configure",
    "copy_for_plain_spark",
    "discovery_script",
    "install",
    "jar",
    "map_in_arrow",
    "run",
]
