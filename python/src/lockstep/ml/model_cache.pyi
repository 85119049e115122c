# Written by python/write_stubs.py.
from pyspark.ml.model_cache import *
