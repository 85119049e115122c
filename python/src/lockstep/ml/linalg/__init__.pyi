# Written by python/write_stubs.py.
from pyspark.ml.linalg import *
from pyspark.ml.linalg import MatrixUDT as MatrixUDT
from pyspark.ml.linalg import VectorUDT as VectorUDT
