# Written by python/write_stubs.py.
from pyspark.ml.dl_util import *
