package dev.lockstep.e2e;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Datasets of the columns label, weight and features. */
final class Frames {
  static final SparkSession SQL =
      SparkSession.builder()
          .sparkContext(App.SPARK.sc())
          .config("spark.sql.shuffle.partitions", "2")
          .getOrCreate();

  static final StructType SCHEMA =
      new StructType()
          .add("label", DataTypes.DoubleType)
          .add("weight", DataTypes.DoubleType)
          .add("features", SQLDataTypes.VectorType());

  private Frames() {}

  static Row row(double label, double weight, double... features) {
    return RowFactory.create(label, weight, Vectors.dense(features));
  }

  static Dataset<Row> of(List<Row> rows, int partitions) {
    return SQL.createDataFrame(App.SPARK.parallelize(rows, partitions), SCHEMA);
  }

  /** Puts each list in a partition of its own. */
  static Dataset<Row> ofPartitions(List<List<Row>> partitions) {
    return SQL.createDataFrame(
        App.SPARK
            .parallelize(
                partitions.stream().<List<Row>>map(ArrayList::new).toList(), partitions.size())
            .flatMap(RandomRows.FLATTEN),
        SCHEMA);
  }
}
