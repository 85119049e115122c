# Written by python/write_stubs.py.
from pyspark.ml.torch.log_communication import *
