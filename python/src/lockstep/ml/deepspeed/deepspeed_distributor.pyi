# Written by python/write_stubs.py.
from pyspark.ml.deepspeed.deepspeed_distributor import *
