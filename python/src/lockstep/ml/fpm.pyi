# Written by python/write_stubs.py.
from pyspark.ml.fpm import *
