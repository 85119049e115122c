"""`lockstep.ml` under its Java name, by which PySpark imports a saved stage."""

from lockstep.ml import *  # noqa: F403
