"""Spark ML estimators at GPU speed. `configure` sets up a session; `lockstep.ml` has the rest."""

from lockstep._files import discovery_script, jar
from lockstep._saved import copy_for_plain_spark
from lockstep._session import configure

__all__ = ["configure", "copy_for_plain_spark", "discovery_script", "jar"]
