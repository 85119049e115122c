# Written by python/write_stubs.py.
from pyspark.ml.torch.data import *
