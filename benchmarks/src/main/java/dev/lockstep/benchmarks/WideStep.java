package dev.lockstep.benchmarks;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.logistic.Logistic;
import dev.lockstep.internal.ml.ops.DeviceScorer;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.ml.LogisticRegression;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Times a step of logistic regression on 2^18 sparse features and 20 classes, beside the work that
 * no step can avoid: one pass over the rows, and the allreduce of its sums.
 *
 * <p>A step is the difference of two fits, divided by that of their iterations. So it includes any
 * further passes of its line search.
 *
 * <p>Arguments: ranks, and then each number of rows.
 */
public final class WideStep {
  private static final int FEATURES = 1 << 18;
  private static final int CLASSES = 20;
  private static final int ENTRIES = 60;

  /** From here on L-BFGS has all its corrections, so that its steps cost the most. */
  private static final int FEW_STEPS = 10;

  private static final int MANY_STEPS = 40;
  private static final int ROUNDS = 3;

  private WideStep() {}

  public static void main(String[] args) {
    try (SparkSession spark = SparkSession.builder().appName("Lockstep WideStep").getOrCreate()) {
      LogisticRegression ranks = new LogisticRegression().setRanks(Integer.parseInt(args[0]));
      Columns columns = new Columns("features", "label", true, Columns.weightOf(ranks));
      for (String count : List.of(args).subList(1, args.length)) {
        try (FitRunner runner =
            FitRunner.on(
                rows(spark, Long.parseLong(count)), columns, ranks, 0, Passes.Forecast.NONE)) {
          double[] micros = runner.run(new Timing());
          Report.print(count + "/pass", micros[0]);
          Report.print(count + "/step", micros[1]);
        }
      }
    }
  }

  /** It runs on the ranks, and gives the microseconds of a pass and of a step. */
  private record Timing() implements Algorithm<double[]> {
    @Override
    public Footprint footprint(RowStats stats) {
      return logistic(MANY_STEPS).footprint(stats);
    }

    @Override
    public Optional<double[]> fit(FitContext context) {
      long[] steps = new long[ROUNDS];
      long unused = fitNanos(context, 2);
      Arrays.setAll(
          steps,
          round ->
              (fitNanos(context, MANY_STEPS) - fitNanos(context, FEW_STEPS))
                  / (MANY_STEPS - FEW_STEPS));
      return Optional.of(new double[] {passMicros(context), Report.medianMicros(steps)});
    }
  }

  private static Logistic logistic(int steps) {
    return new Logistic(
        new RegressionSettings(true, false, 1e-6, 0, steps, 0), true, CLASSES, null, null);
  }

  private static long fitNanos(FitContext context, int steps) {
    long start = System.nanoTime();
    int taken = logistic(steps).fit(context).map(fit -> fit.history().length - 1).orElse(steps);
    if (taken != steps) {
      throw new IllegalStateException(
          "The fit ended after %d of %d steps.".formatted(taken, steps));
    }
    return System.nanoTime() - start;
  }

  private static double passMicros(FitContext context) {
    Device device = context.comm().device();
    double[] model =
        new SplittableRandom(0).doubles(FEATURES * (long) CLASSES, -0.1, 0.1).toArray();
    long[] nanos = new long[3 * ROUNDS];
    try (DeviceBuffer coefficients = device.upload(model);
        DeviceBuffer offsets = device.allocate(ElementType.FLOAT64, CLASSES);
        DeviceBuffer sums =
            device.allocate(ElementType.FLOAT64, (long) model.length + CLASSES + RowOps.RESULTS)) {
      DeviceScorer scorer =
          new DeviceScorer(Logistic.MULTINOMIAL, coefficients, offsets, offsets.view(0, 0));
      for (int i = 0; i < nanos.length; i++) {
        long start = System.nanoTime();
        context.local().accumulate(scorer, sums);
        context.sum(sums);
        double[] unused = sums.view(0, 1).toDoubleArray();
        nanos[i] = System.nanoTime() - start;
      }
    }
    return Report.medianMicros(nanos);
  }

  private static Dataset<Row> rows(SparkSession spark, long count) {
    StructType schema =
        new StructType()
            .add("label", DataTypes.DoubleType, false)
            .add("features", SQLDataTypes.VectorType(), false);
    return spark.createDataFrame(spark.range(count).toJavaRDD().map(WideStep::row), schema);
  }

  /** The columns are drawn evenly. Frequent ones would slow the pass, and so flatter the step. */
  private static Row row(long id) {
    SplittableRandom random = new SplittableRandom(id);
    int[] columns = random.ints(ENTRIES, 0, FEATURES).sorted().distinct().toArray();
    double[] counts = Arrays.stream(columns).mapToDouble(column -> 1 + column % 7).toArray();
    double label = columns[random.nextInt(columns.length)] % CLASSES;
    return RowFactory.create(label, Vectors.sparse(FEATURES, columns, counts));
  }
}
