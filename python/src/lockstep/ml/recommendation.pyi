# Written by python/write_stubs.py.
from pyspark.ml.recommendation import *
