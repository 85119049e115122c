package dev.lockstep.internal.ml.predictions;

import dev.lockstep.barrier.Lockstep;
import dev.lockstep.internal.ml.features.FeatureFormat;
import dev.lockstep.internal.ml.features.FeatureReader;
import dev.lockstep.internal.ml.load.FeatureQuery;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelOutput;
import dev.lockstep.internal.spark.shim.mllib.scoring.ScoredColumn;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.api.java.function.Function0;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import scala.Tuple2;

/** What one or more models predict for the same rows. Nothing is read until a job asks. */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own jobs.
public record Predictions(JavaRDD<Batch> batches, int models) {
  /** The sums of more partitions are added on the executors, to spare the driver's memory. */
  private static final int MAX_COLLECTED_PARTITIONS = 256;

  /** Sums over one model's rows. They are an array, so that they need no registration with Kryo. */
  public interface Sums extends Serializable {
    /** Returns those of no rows. */
    double[] empty();

    double[] of(Batch batch, int model);

    /** It may change the first. */
    double[] merge(double[] sums, double[] more);
  }

  /** The number that a metric takes from a row with this vector and this label. */
  interface VectorValue extends Serializable {
    double of(Vector vector, double label);
  }

  /** Returns those of the model that wrote a Dataset's output column. */
  public static Predictions of(Dataset<?> dataset, PredictionColumns columns) {
    String name = columns.output();
    DataType type = PredictionColumns.typeOf(dataset, name);
    boolean numbers =
        switch (columns.part()) {
          case PREDICTION -> true;
          case POSITIVE_SCORE -> type instanceof NumericType;
          case LABEL_PROBABILITY -> false;
        };
    if (numbers) {
      PredictionColumns.checkNumbers(name, type);
    } else {
      PredictionColumns.checkVectors(name, type);
    }
    Optional<ScoredColumn> scored = ScoredColumn.of(dataset, name);
    List<Column> elements = scored.map(ScoredColumn::elements).orElse(List.of());
    if (!elements.isEmpty()) {
      Stream<Column> selected =
          Stream.concat(elements.stream(), columns.labelAndWeight(dataset).stream());
      QueryRows rows = FeatureQuery.rowsOf(dataset.select(selected.toArray(Column[]::new)));
      List<Field> fields = rows.fields();
      ModelOutput output = scored.get().outputs().get(0);
      return read(rows, columns, 1, () -> new ElementValues(fields, output));
    }
    if (scored.isPresent()) {
      List<ModelOutput> outputs = scored.get().outputs();
      return ofFeatures(
          FeatureQuery.of(dataset, scored.get().input()),
          columns.labelAndWeight(dataset),
          columns,
          1,
          reader -> new ScoredValues(reader, outputs, columns));
    }
    if (numbers) {
      List<Column> selected = new ArrayList<>(List.of(PredictionColumns.asDouble(name)));
      selected.addAll(columns.labelAndWeight(dataset));
      QueryRows rows = FeatureQuery.rowsOf(dataset.select(selected.toArray(Column[]::new)));
      Field output = rows.fields().get(0);
      return read(
          rows,
          columns,
          1,
          () ->
              (row, batch) -> batch.values[0][batch.rows] = BatchReader.number(row, output, name));
    }
    return ofVectors(
        dataset,
        name,
        columns,
        List.of((output, label) -> Outputs.element(output, columns, label)));
  }

  /** Returns a number for each function of a column of vectors. */
  static Predictions ofVectors(
      Dataset<?> dataset, String name, PredictionColumns columns, List<VectorValue> functions) {
    return ofFeatures(
        FeatureQuery.of(dataset, name),
        columns.labelAndWeight(dataset),
        columns,
        functions.size(),
        reader ->
            (row, batch) -> {
              Vector vector = BatchReader.vector(row, reader, name);
              for (int i = 0; i < functions.size(); i++) {
                batch.values[i][batch.rows] = functions.get(i).of(vector, batch.labels[batch.rows]);
              }
            });
  }

  private static Predictions ofFeatures(
      FeatureQuery query,
      List<Column> labelAndWeight,
      PredictionColumns columns,
      int models,
      Function<FeatureReader, BatchReader.Values> values) {
    QueryRows rows = query.rows(labelAndWeight);
    FeatureFormat format = query.format();
    List<Field> fields = rows.fields();
    return read(rows, columns, models, () -> values.call(format.reader(fields)));
  }

  /** Names the jobs that some work starts, and takes the error for a bad value out of Spark's. */
  public static <R> R evaluate(Dataset<?> dataset, String uid, Supplier<R> work) {
    try {
      return Lockstep.describe(dataset.sparkSession().sparkContext(), uid + ": evaluate", work);
    } catch (Exception e) { // Scala does not declare SparkException.
      BadValueException bad = ExceptionUtils.throwableOfType(e, BadValueException.class);
      if (bad != null) {
        throw new IllegalArgumentException(bad.getMessage(), e);
      }
      throw e;
    }
  }

  /** Reads the rows, and returns each model's sums. */
  public List<double[]> sum(Sums sums) {
    int count = models;
    JavaPairRDD<Integer, double[]> parts =
        batches.mapPartitionsToPair(
            all -> {
              List<double[]> own = empty(sums, count);
              all.forEachRemaining(
                  batch -> {
                    for (int model = 0; model < count; model++) {
                      own.set(model, sums.merge(own.get(model), sums.of(batch, model)));
                    }
                  });
              return IntStream.range(0, count)
                  .mapToObj(model -> new Tuple2<>(model, own.get(model)))
                  .iterator();
            });
    if (parts.getNumPartitions() > MAX_COLLECTED_PARTITIONS) {
      parts = parts.reduceByKey(sums::merge, models);
    }
    List<double[]> totals = empty(sums, models);
    for (Tuple2<Integer, double[]> part : parts.collect()) {
      totals.set(part._1(), sums.merge(totals.get(part._1()), part._2()));
    }
    return totals;
  }

  private static Predictions read(
      QueryRows query,
      PredictionColumns columns,
      int models,
      Function0<BatchReader.Values> values) {
    List<Field> fields = query.fields();
    return new Predictions(
        query
            .rows()
            .mapPartitions(rows -> new BatchReader(rows, fields, columns, values.call(), models)),
        models);
  }

  private static List<double[]> empty(Sums sums, int models) {
    return new ArrayList<>(IntStream.range(0, models).mapToObj(model -> sums.empty()).toList());
  }
}
