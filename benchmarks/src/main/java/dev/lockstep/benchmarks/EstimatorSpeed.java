package dev.lockstep.benchmarks;

import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Times whole fits on a cached DataFrame: the first, the median of later ones, and stock MLlib's.
 *
 * <p>Every fit loads its rows. Later fits on a cached DataFrame would otherwise share the first
 * one's.
 *
 * <p>Arguments: rows, features, later fits, {@code stock} or {@code alone}, and then the cases.
 */
public final class EstimatorSpeed {
  /** Neighbouring features are this correlated, so that no solver converges before its limit. */
  private static final double CORRELATION = 0.99;

  /** An estimator's load frees its earlier rows, so no case holds memory during the next. */
  private static final String UID = "benchmark";

  private static int fits;

  private EstimatorSpeed() {}

  public static void main(String[] args) throws TimeoutException {
    try (SparkSession spark =
        SparkSession.builder().appName("Lockstep EstimatorSpeed").getOrCreate()) {
      Dataset<Row> data = rows(spark, Long.parseLong(args[0]), Integer.parseInt(args[1])).cache();
      long start = System.nanoTime();
      long count = data.count();
      System.out.printf(
          "cached %d rows in %d ms%n", count, (System.nanoTime() - start) / 1_000_000);
      LastStage lastStage = new LastStage();
      spark.sparkContext().addSparkListener(lastStage);
      for (String name : List.of(args).subList(4, args.length)) {
        Estimator<?> ours = configure(name, true);
        long[] later = new long[Integer.parseInt(args[2])];
        Timed first = fit(ours, data);
        long[] stages = new long[later.length];
        for (int i = 0; i < later.length; i++) {
          later[i] = fit(ours, data).nanos;
          spark.sparkContext().listenerBus().waitUntilEmpty();
          stages[i] = lastStage.nanos;
        }
        Report.print(name + "/stage", Report.medianMicros(stages));
        Report.print(name + "/first", first.nanos / 1e3);
        Report.print(name + "/later", Report.medianMicros(later));
        System.out.println(
            name
                + ": "
                + Arrays.toString(Arrays.stream(later).map(nanos -> nanos / 1_000_000).toArray())
                + " ms, "
                + first.outcome);
        if (args[3].equals("stock")) {
          Timed stock = fit(configure(name, false), data);
          Report.print(name + "/stock", stock.nanos / 1e3);
          System.out.println(name + " in stock MLlib: " + stock.outcome);
          if (!stock.outcome.agreesWith(first.outcome)) {
            throw new IllegalStateException(
                "%s gave %s, and stock MLlib %s.".formatted(name, first.outcome, stock.outcome));
          }
        }
      }
    }
  }

  /**
   * A logistic fit's last stage does its arithmetic. Its time is far steadier than that of the
   * loading.
   */
  private static final class LastStage extends SparkListener {
    private volatile long nanos;

    @Override
    public void onStageCompleted(SparkListenerStageCompleted event) {
      StageInfo stage = event.stageInfo();
      nanos =
          ((Long) stage.completionTime().get() - (Long) stage.submissionTime().get()) * 1_000_000;
    }
  }

  /** The iterations of a fit, and the figure that it optimised. */
  private record Outcome(int iterations, double figure) {
    static Outcome of(Model<?> model) {
      if (model instanceof LogisticRegressionModel logistic) {
        double[] history = logistic.summary().objectiveHistory();
        return new Outcome(history.length - 1, history[history.length - 1]);
      } else if (model instanceof LinearSVCModel svc) {
        double[] history = svc.summary().objectiveHistory();
        // Rounding decides where a descent on a loss with corners stops, so only the loss counts.
        return new Outcome(0, history[history.length - 1]);
      } else if (model instanceof KMeansModel kmeans) {
        return new Outcome(kmeans.summary().numIter(), kmeans.summary().trainingCost());
      } else if (model instanceof LinearRegressionModel linear) {
        return new Outcome(0, linear.summary().meanSquaredError());
      }
      return new Outcome(0, ((PCAModel) model).explainedVariance().apply(0));
    }

    /** Over 200 steps, rounding takes two descents a little apart. */
    boolean agreesWith(Outcome other) {
      return iterations == other.iterations && Math.abs(figure / other.figure - 1) < 1e-3;
    }
  }

  private record Timed(long nanos, Outcome outcome) {}

  private static Timed fit(Estimator<?> estimator, Dataset<Row> data) {
    // Fits whose options differ share no rows.
    data.sparkSession().conf().set("spark.lockstep.timeout", (600 + fits++) + "s");
    long start = System.nanoTime();
    Model<?> model = estimator.fit(data);
    return new Timed(System.nanoTime() - start, Outcome.of(model));
  }

  private static Estimator<?> configure(String name, boolean ours) {
    return switch (name) {
      case "logistic", "logistic-0" ->
          (ours
                  ? new LogisticRegression(UID)
                  : new org.apache.spark.ml.classification.LogisticRegression())
              .setMaxIter(name.equals("logistic") ? 200 : 0)
              .setTol(0);
      case "SVC" ->
          (ours ? new LinearSVC(UID) : new org.apache.spark.ml.classification.LinearSVC())
              .setRegParam(0.001);
      case "k-means" ->
          (ours ? new KMeans(UID) : new org.apache.spark.ml.clustering.KMeans())
              .setK(100)
              .setMaxIter(10)
              .setTol(0)
              .setInitMode("random")
              .setSeed(1);
      case "linear" ->
          ours ? new LinearRegression(UID) : new org.apache.spark.ml.regression.LinearRegression();
      case "PCA" ->
          (ours ? new PCA(UID) : new org.apache.spark.ml.feature.PCA())
              .setInputCol("features")
              .setOutputCol("components")
              .setK(10);
      default -> throw new IllegalArgumentException("There is no case '%s'.".formatted(name));
    };
  }

  private static Dataset<Row> rows(SparkSession spark, long count, int features) {
    StructType schema =
        new StructType()
            .add("label", DataTypes.DoubleType, false)
            .add("features", SQLDataTypes.VectorType(), false);
    double[] slopes = new double[features];
    Arrays.setAll(slopes, j -> Math.sin((double) j * j) * 2 / Math.sqrt(features));
    return spark.createDataFrame(spark.range(count).toJavaRDD().map(id -> row(id, slopes)), schema);
  }

  private static Row row(long id, double[] slopes) {
    int features = slopes.length;
    SplittableRandom random = new SplittableRandom(id);
    double[] x = new double[features];
    double signal = random.nextGaussian();
    x[0] = random.nextGaussian();
    for (int j = 1; j < features; j++) {
      double step = random.nextGaussian();
      x[j] = CORRELATION * x[j - 1] + Math.sqrt(1 - CORRELATION * CORRELATION) * step;
      signal += step * slopes[j];
    }
    return RowFactory.create(signal > 0 ? 1.0 : 0.0, Vectors.dense(x));
  }
}
