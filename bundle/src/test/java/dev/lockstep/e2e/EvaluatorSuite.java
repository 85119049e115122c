package dev.lockstep.e2e;

import static dev.lockstep.e2e.Stock.assertClose;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.ml.BinaryClassificationEvaluator;
import dev.lockstep.ml.ClusteringEvaluator;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.MulticlassClassificationEvaluator;
import dev.lockstep.ml.RegressionEvaluator;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.apache.spark.ml.classification.BinaryClassificationSummary;
import org.apache.spark.ml.classification.ClassificationSummary;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.functions;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

/** The evaluators and the training summaries, beside Spark's. */
class EvaluatorSuite {
  private static final double TOLERANCE = 1e-10;

  @Test
  void areasAreSparksForOnePartition() {
    Dataset<Row> scores = outputs(1, 2, 3);
    for (String metric : List.of("areaUnderROC", "areaUnderPR")) {
      for (int bins : new int[] {0, 7}) {
        var ours = new BinaryClassificationEvaluator().setMetricName(metric).setNumBins(bins);
        ours.setRawPredictionCol("probability").setWeightCol("weight");
        assertNear(ours.evaluate(scores), stock(ours).evaluate(scores.coalesce(1)));
      }
    }
    var plain = new BinaryClassificationEvaluator().setRawPredictionCol("prediction");
    assertAsSpark(plain, scores);
    assertAsSpark(plain, scores.where("label = 1"));
    assertThat(plain.evaluate(scores.limit(0))).isEqualTo(0.5);
  }

  @Test
  void aLongCurveIsSortedInRanges() {
    Dataset<Row> scores =
        Frames.SQL
            .range(0, 150_000, 1, 3)
            .select(
                expr("double(pmod(hash(id), 1000000))").as("rawPrediction"),
                expr("double(pmod(hash(id), 1000000) > pmod(hash(-id), 1500000))").as("label"));
    var ours = new BinaryClassificationEvaluator().setMetricName("areaUnderPR").setNumBins(11);
    assertNear(ours.evaluate(scores), stock(ours).evaluate(scores.coalesce(1)));
  }

  @Test
  void multiclassMetricsAreSparks() {
    Dataset<Row> outputs = outputs(2, 4, 2);
    var ours =
        new MulticlassClassificationEvaluator()
            .setWeightCol("weight")
            .setMetricLabel(2)
            .setBeta(0.5)
            .setEps(0.1);
    for (String metric :
        """
        f1 accuracy hammingLoss logLoss weightedPrecision weightedRecall weightedTruePositiveRate
        weightedFalsePositiveRate weightedFMeasure truePositiveRateByLabel falsePositiveRateByLabel
        precisionByLabel recallByLabel fMeasureByLabel\
        """
            .split("\\s+")) {
      assertAsSpark(ours.setMetricName(metric), outputs);
    }
    // Classes need not be small whole numbers, and a prediction need not be any row's label.
    assertAsSpark(
        new MulticlassClassificationEvaluator(),
        outputs.selectExpr("label * -1.5 as label", "(prediction - 1) * -1.5 as prediction"));
  }

  @Test
  void regressionMetricsAreSparks() {
    Dataset<Row> outputs = outputs(3, 5, 3).withColumn("label", expr("int(label) + 3"));
    var ours = new RegressionEvaluator().setWeightCol("weight");
    for (String metric : List.of("rmse", "mse", "mae", "var", "r2")) {
      assertAsSpark(ours.setMetricName(metric), outputs);
      assertThat(ours.isLargerBetter()).isEqualTo(stock(ours).isLargerBetter());
    }
    assertAsSpark(ours.setThroughOrigin(true), outputs);
    assertNear(
        new RegressionEvaluator()
            .setLabelCol("row.LABEL")
            .evaluate(outputs.selectExpr("struct(label) row", "prediction")),
        new RegressionEvaluator().evaluate(outputs));
    assertThat(new RegressionEvaluator().explainParams())
        .isEqualTo(new org.apache.spark.ml.evaluation.RegressionEvaluator().explainParams());
  }

  @Test
  void silhouettesAreSparks() {
    List<Row> rows = new ArrayList<>(RandomRows.of(4, 300, 40, 35, RandomRows.Form.MIXED));
    rows.add(RowFactory.create(99.5, 2.0, rows.get(0).get(2)));
    Dataset<Row> clusters =
        Frames.of(rows, 3).where("weight > 0").withColumn("prediction", expr("label - 1"));
    var ours = new ClusteringEvaluator().setWeightCol("weight");
    assertAsSpark(ours, clusters);
    assertAsSpark(
        new ClusteringEvaluator().setDistanceMeasure("cosine"),
        clusters.withColumn("features", functions.vector_to_array(col("features"), "float32")));
    assertRefused(ours, clusters.withColumn("prediction", lit(1)), "only one cluster");
  }

  @Test
  void aSummarysMetricsAreThoseOfSparksOnTheSamePredictions() {
    Dataset<Row> data = Frames.of(RandomRows.of(6, 200, 4, 2, RandomRows.Form.MIXED), 1);
    LogisticRegressionModel logistic = new LogisticRegression().setWeightCol("weight").fit(data);
    assertSameSummary(logistic.binarySummary(), logistic.evaluate(data).asBinary());
    LinearSVCModel svc = new LinearSVC().setMaxIter(5).fit(data);
    assertSameSummary(svc.summary(), svc.evaluate(data));

    Dataset<Row> three = Frames.of(RandomRows.of(7, 200, 4, 3, RandomRows.Form.DENSE), 2);
    LogisticRegressionModel many = new LogisticRegression().setMaxIter(5).fit(three);
    assertClose(figures(many.summary()), figures(many.evaluate(three)), TOLERANCE);
    assertThat(many.summary().predictions().count()).isEqualTo(200);
  }

  private static void assertSameSummary(
      BinaryClassificationSummary ours, BinaryClassificationSummary sparks) {
    assertClose(figures(ours), figures(sparks), TOLERANCE);
    assertNear(ours.areaUnderROC(), sparks.areaUnderROC());
    for (Function<BinaryClassificationSummary, Dataset<Row>> curve :
        List.<Function<BinaryClassificationSummary, Dataset<Row>>>of(
            BinaryClassificationSummary::roc,
            BinaryClassificationSummary::pr,
            BinaryClassificationSummary::fMeasureByThreshold)) {
      assertClose(points(curve.apply(ours)), points(curve.apply(sparks)), TOLERANCE);
    }
  }

  private static double[] points(Dataset<Row> curve) {
    return curve.collectAsList().stream()
        .flatMapToDouble(row -> DoubleStream.of(row.getDouble(0), row.getDouble(1)))
        .toArray();
  }

  private static double[] figures(ClassificationSummary of) {
    return Stream.of(
            of.labels(),
            of.truePositiveRateByLabel(),
            of.falsePositiveRateByLabel(),
            of.precisionByLabel(),
            of.recallByLabel(),
            of.fMeasureByLabel(),
            of.fMeasureByLabel(2),
            new double[] {
              of.accuracy(),
              of.weightedTruePositiveRate(),
              of.weightedFalsePositiveRate(),
              of.weightedRecall(),
              of.weightedPrecision(),
              of.weightedFMeasure(),
              of.weightedFMeasure(2)
            })
        .flatMapToDouble(DoubleStream::of)
        .toArray();
  }

  @Test
  void badInputIsNamed() {
    Dataset<Row> outputs = outputs(5, 3, 1);
    assertRefused(
        new RegressionEvaluator(),
        outputs.withColumn("label", expr("nullif(label, 1)")),
        "Column 'label' has null");
    assertRefused(
        new RegressionEvaluator().setWeightCol("weight"),
        outputs.withColumn("weight", lit(-1)),
        "Column 'weight' has the weight -1.0");
    assertRefused(
        new RegressionEvaluator().setPredictionCol("probability"), outputs, "needs numbers");
    assertRefused(
        new BinaryClassificationEvaluator().setRawPredictionCol("probability"),
        outputs,
        "a vector of length 3");
    assertRefused(
        new MulticlassClassificationEvaluator().setMetricName("recallByLabel").setMetricLabel(8),
        outputs,
        "has the label 8.0");
  }

  /** Returns a classifier's outputs, with ties, weights of 0, and some sparse vectors. */
  private static Dataset<Row> outputs(long seed, int classes, int partitions) {
    Random random = new Random(seed);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      int label = random.nextInt(classes);
      double[] scores = random.ints(classes, 0, 60).mapToDouble(score -> score / 80.0).toArray();
      scores[label] += 0.25;
      Vector vector = i % 3 == 0 ? Vectors.dense(scores).toSparse() : Vectors.dense(scores);
      rows.add(
          RowFactory.create(
              (double) label, random.nextInt(5) * 0.7, vector, (double) vector.argmax()));
    }
    return Frames.SQL.createDataFrame(
        App.SPARK.parallelize(rows, partitions),
        new StructType()
            .add("label", DataTypes.DoubleType)
            .add("weight", DataTypes.DoubleType)
            .add("probability", SQLDataTypes.VectorType())
            .add("prediction", DataTypes.DoubleType));
  }

  private static void assertAsSpark(Evaluator ours, Dataset<Row> data) {
    assertNear(ours.evaluate(data), stock(ours).evaluate(data));
  }

  private static void assertNear(double actual, double expected) {
    assertClose(new double[] {actual}, new double[] {expected}, TOLERANCE);
  }

  private static void assertRefused(Evaluator ours, Dataset<Row> data, String message) {
    assertThatThrownBy(() -> ours.evaluate(data))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }

  private static Evaluator stock(Evaluator ours) {
    return (Evaluator) asStock(ours);
  }

  /** Returns Spark's class, with the same id and the parameters that were set. */
  private static Params asStock(Params ours) {
    try {
      Params stock =
          (Params)
              StockClass.of(ours.getClass()).getConstructor(String.class).newInstance(ours.uid());
      return ours.copyValues(stock, ParamMap.empty());
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }
}
