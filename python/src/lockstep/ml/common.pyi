# Written by python/write_stubs.py.
from pyspark.ml.common import *
