"""`lockstep.ml` under its Java name, by which PySpark imports a saved stage."""

from lockstep.ml import *  # noqa: F403
from lockstep.ml import __all__ as __all__
