"""Picks a penalty for a logistic regression over principal components. Only the imports are new."""

from pyspark.sql import SparkSession
from pyspark.sql.functions import col, randn

import lockstep
from lockstep.ml import Pipeline
from lockstep.ml.classification import LogisticRegression
from lockstep.ml.evaluation import BinaryClassificationEvaluator
from lockstep.ml.feature import PCA, VectorAssembler
from lockstep.ml.tuning import CrossValidator, ParamGridBuilder


def main() -> None:
    spark = lockstep.configure(SparkSession.builder.appName("CrossValidation")).getOrCreate()

    # Two wide features decide the label, and six narrow ones are noise.
    columns = {f"x{i}": randn(seed=100 * i) * (3 if i < 2 else 1) for i in range(8)}
    rows = spark.range(20_000, numPartitions=4).withColumns(columns)
    rows = rows.withColumn("label", (col("x0") - col("x1") + randn(seed=7) > 0).cast("double"))

    logistic = LogisticRegression(featuresCol="components")
    pipeline = Pipeline(
        stages=[
            VectorAssembler(inputCols=list(columns), outputCol="features"),
            PCA(k=2, inputCol="features", outputCol="components"),
            logistic,
        ]
    )
    # The larger penalty leaves no coefficient.
    grid = (
        ParamGridBuilder()
        .baseOn({logistic.elasticNetParam: 1.0})
        .addGrid(logistic.regParam, [0.01, 10.0])
        .build()
    )
    validator = CrossValidator(
        estimator=pipeline,
        estimatorParamMaps=grid,
        evaluator=BinaryClassificationEvaluator(),
        numFolds=2,
        seed=1,
    )
    for params, area in zip(grid, validator.fit(rows).avgMetrics, strict=True):
        print(f"regParam {params[logistic.regParam]}: area under ROC {area:.2f}")
    spark.stop()


if __name__ == "__main__":
    main()
