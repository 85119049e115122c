package dev.lockstep.internal.spark.shim.mllib.summary;

import java.util.function.Supplier;
import org.apache.spark.mllib.evaluation.BinaryClassificationMetrics;
import org.apache.spark.mllib.evaluation.MulticlassMetrics;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A summary's predictions, and the two objects from which it takes all its metrics. */
public record SummaryMetrics(
    Dataset<Row> predictions,
    Supplier<MulticlassMetrics> multiclass,
    Supplier<BinaryClassificationMetrics> binary) {}
