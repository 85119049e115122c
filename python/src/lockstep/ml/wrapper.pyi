# Written by python/write_stubs.py.
from pyspark.ml.wrapper import *
