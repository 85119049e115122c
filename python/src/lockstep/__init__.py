"""Spark ML estimators at GPU speed.

`install` runs unchanged PySpark code on Lockstep. Or `configure` sets up a session, and
`lockstep.ml` has the classes.
"""

from lockstep._files import discovery_script, jar
from lockstep._install import install
from lockstep._models import accelerate
from lockstep._saved import copy_for_plain_spark
from lockstep._session import configure

__all__ = ["accelerate", "configure", "copy_for_plain_spark", "discovery_script", "install", "jar"]
