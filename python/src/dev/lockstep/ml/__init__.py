"""`lockstep.ml` under its Java name, by which PySpark imports a saved stage."""

from lockstep.ml import PCA, KMeans, LinearRegression, LogisticRegression

__all__ = ["PCA", "KMeans", "LinearRegression", "LogisticRegression"]
