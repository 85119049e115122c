# Written by python/write_stubs.py.
from pyspark.ml.image import *
