# Written by python/write_stubs.py.
from pyspark.ml.torch.torch_run_process_wrapper import *
