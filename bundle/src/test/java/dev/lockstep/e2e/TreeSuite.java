package dev.lockstep.e2e;

import static dev.lockstep.e2e.Stock.with;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.ml.DecisionTreeClassifier;
import dev.lockstep.ml.DecisionTreeRegressor;
import dev.lockstep.ml.GBTClassifier;
import dev.lockstep.ml.GBTRegressor;
import dev.lockstep.ml.Models;
import dev.lockstep.ml.RandomForestClassifier;
import dev.lockstep.ml.RandomForestRegressor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.attribute.Attribute;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.attribute.NominalAttribute;
import org.apache.spark.ml.attribute.NumericAttribute;
import org.apache.spark.ml.classification.RandomForestClassificationModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Decision trees, forests and boosting, beside MLlib's. */
class TreeSuite {
  /** Continuous features, a constant, and categories, of which one has only one. */
  private static final int[] ARITIES = {0, 0, 0, 0, 3, 9, 1, 0, 2};

  private static final int CONSTANT = 3;

  /**
   * The first partition is empty, and only the last has category 8. Weights are multiples of a
   * quarter, and some are 0. MLlib sums those exactly, so its trees do not depend on rounding.
   */
  private static Dataset<Row> rows(long seed, int count, int classes) {
    Random random = new Random(seed);
    List<List<Row>> partitions =
        List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (int i = 0; i < count; i++) {
      int partition = 1 + 3 * i / count;
      double[] x = new double[ARITIES.length];
      Arrays.setAll(
          x,
          j ->
              ARITIES[j] > 0
                  ? random.nextInt(Math.min(ARITIES[j], partition == 3 ? 9 : 8))
                  : j == CONSTANT
                      ? 2
                      : j == 1 && random.nextInt(3) > 0
                          ? 0
                          : j == 2 ? random.nextInt(6) - 2 : random.nextGaussian());
      double signal =
          x[0]
              + x[1] * x[2]
              + Math.sin(x[5] * x[5])
              + (x[4] == 1 ? 1 : 0)
              + x[7] * x[8]
              + random.nextGaussian() / 2;
      double label =
          classes == 0 ? 100 + signal : Math.floorMod((int) Math.floor(signal / 2), classes);
      Vector vector = Vectors.dense(x);
      partitions
          .get(partition)
          .add(
              RowFactory.create(
                  label, random.nextInt(9) / 4.0, i / 50 % 3 == 0 ? vector.toSparse() : vector));
    }
    Attribute[] attributes =
        Arrays.stream(ARITIES)
            .mapToObj(
                arity ->
                    arity == 0
                        ? NumericAttribute.defaultAttr()
                        : NominalAttribute.defaultAttr().withNumValues(arity))
            .toArray(Attribute[]::new);
    return Frames.ofPartitions(partitions)
        .withMetadata("features", new AttributeGroup("features", attributes).toMetadata());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void aTreeOfClassesIsMllibs(int seed) {
    Random random = new Random(seed);
    SameTrees.assertAsMllib(
        with(
            new DecisionTreeClassifier(),
            "impurity",
            seed % 3 == 0 ? "entropy" : "gini",
            "maxDepth",
            seed % 3 == 0 ? 4 : 4 + random.nextInt(5),
            "maxBins",
            seed == 4 ? 300 : 9 + random.nextInt(40),
            "minInstancesPerNode",
            seed % 3 == 0 ? 20 : 1 + random.nextInt(3),
            "minInfoGain",
            seed == 5 ? 0.01 : 0.0,
            "minWeightFractionPerNode",
            seed == 2 ? 0.02 : 0.0,
            "weightCol",
            seed % 2 == 0 ? "weight" : "",
            "ranks",
            seed % 2 == 1 ? 1 : App.backend().equals("cpu") ? 3 : 0),
        rows(seed, 1500, 2 + seed % 4));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "weight"})
  void aTreeOfRealsIsMllibsAlsoWithThresholdsFromASample(String weight) {
    SameTrees.assertAsMllib(
        with(new DecisionTreeRegressor(), "minInstancesPerNode", 30, "weightCol", weight),
        rows(7, weight.isEmpty() ? 30_000 : 12_000, 0));
  }

  @ParameterizedTest
  @CsvSource({"2,7,true,1.0,auto,256,''", "4,3,true,0.6,0.5,0,weight", "3,6,false,0.7,log2,256,''"})
  void aForestOfClassesIsMllibs(
      int classes,
      int trees,
      boolean bootstrap,
      double rate,
      String subsets,
      int megabytes,
      String weight) {
    Dataset<Row> data = rows(classes, 1200, classes);
    RandomForestClassifier ours =
        with(
            new RandomForestClassifier(),
            "numTrees",
            trees,
            "bootstrap",
            bootstrap,
            "subsamplingRate",
            rate,
            "featureSubsetStrategy",
            subsets,
            "maxMemoryInMB",
            megabytes,
            "maxDepth",
            megabytes == 0 ? 2 : 6,
            "weightCol",
            weight);
    RandomForestClassificationModel actual = ours.fit(data);
    RandomForestClassificationModel expected =
        (RandomForestClassificationModel)
            ours.copyValues(SameTrees.stock(ours), ParamMap.empty()).fit(data);

    SameTrees.assertSame(actual, expected, 1e-12);
    Stock.assertClose(
        actual.featureImportances().toArray(), expected.featureImportances().toArray(), 1e-12);
    assertThat(actual.toDebugString().lines().skip(1))
        .containsExactlyElementsOf(expected.toDebugString().lines().skip(1).toList());
    Stock.assertClose(
        actual.summary().fMeasureByLabel(), expected.summary().fMeasureByLabel(), 1e-12);
  }

  @Test
  void aForestOfRealsIsMllibs() {
    SameTrees.assertAsMllib(
        with(
            new RandomForestRegressor(),
            "numTrees",
            5,
            "maxDepth",
            4,
            "minInstancesPerNode",
            40,
            "seed",
            3L),
        rows(8, 2000, 0));
  }

  @ParameterizedTest
  @CsvSource({
    "logistic,1.0,all,''",
    "logistic,0.6,sqrt,weight",
    "squared,0.8,all,weight",
    "absolute,1.0,onethird,''"
  })
  void boostedTreesAreMllibs(String loss, double rate, String subsets, String weight) {
    boolean classes = loss.equals("logistic");
    SameTrees.assertAsMllib(
        with(
            classes ? new GBTClassifier() : new GBTRegressor(),
            "lossType",
            loss,
            "subsamplingRate",
            rate,
            "featureSubsetStrategy",
            subsets,
            "weightCol",
            weight,
            "maxIter",
            4,
            "maxDepth",
            3,
            "minInstancesPerNode",
            60,
            "stepSize",
            0.3),
        rows(9, 2000, classes ? 2 : 0));
  }

  @Test
  void theSampleForThresholdsSkipsRowsThatValidate() {
    SameTrees.assertAsMllib(
        with(new GBTRegressor(), "validationIndicatorCol", "held", "maxIter", 1, "maxDepth", 3),
        rows(11, 24_000, 0).withColumn("held", expr("hash(label) % 3 = 0")));
  }

  @Test
  void boostingStopsWhereMllibsDoes() {
    Dataset<Row> data =
        rows(10, 1500, 0)
            .withColumn("held", expr("if(hash(label) % 11 = 0, null, hash(label) % 3 = 0)"));
    Model<?> model =
        SameTrees.assertAsMllib(
            with(
                new GBTRegressor(),
                "validationIndicatorCol",
                "held",
                "validationTol",
                0.05,
                "weightCol",
                "weight",
                "subsamplingRate",
                0.9,
                "maxIter",
                30,
                "maxDepth",
                2,
                "minInstancesPerNode",
                40,
                "stepSize",
                0.3),
            data);

    assertThat(SameTrees.roots(model)).hasSizeBetween(2, 29);
  }

  @Test
  void oneLabelAConstantRowAndWideSparseRowsGiveMllibsTrees() {
    Dataset<Row> data = rows(11, 200, 2);
    SameTrees.assertAsMllib(
        with(new DecisionTreeClassifier()), data.withColumn("label", expr("0d")));
    SameTrees.assertAsMllib(
        with(new GBTClassifier(), "maxIter", 1), data.withColumn("label", expr("1d")));
    SameTrees.assertAsMllib(new DecisionTreeRegressor().setMaxDepth(0), data);
    SameTrees.assertAsMllib(
        with(new DecisionTreeRegressor()),
        Frames.of(List.of(Frames.row(1, 1, 4), Frames.row(2, 1, 4)), 2));
    Random random = new Random(12);
    List<Row> wide = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      int[] indices = random.ints(6, 0, 140).map(word -> word * word).sorted().distinct().toArray();
      wide.add(
          RowFactory.create(
              (double) (indices[0] % 2),
              1.0,
              Vectors.sparse(
                  20_000, indices, random.ints(indices.length, -2, 4).asDoubleStream().toArray())));
    }
    SameTrees.assertAsMllib(with(new DecisionTreeClassifier(), "maxDepth", 3), Frames.of(wide, 3));
  }

  @Test
  void theBitsDependNeitherOnTheRanksNorOnSpilling() {
    Dataset<Row> data = rows(13, 9000, 0).withColumn("weight", expr("weight * (1.1 + sin(label))"));
    for (Estimator<?> estimator :
        List.<Estimator<?>>of(
            with(new GBTRegressor(), "maxIter", 3, "subsamplingRate", 0.9),
            with(new RandomForestRegressor(), "numTrees", 3, "maxDepth", 7))) {
      Model<?> onAll = with(estimator, "weightCol", "weight").fit(data);
      SameTrees.assertSame(with(estimator, "ranks", 1).fit(data), onAll, 0);
      SameTrees.assertSame(
          with(estimator, "options", new String[] {"maxDeviceMemory=512k"}).fit(data), onAll, 0);
    }
  }

  @Test
  void modelsGiveSparksColumnsAndSaveAsSparks(@TempDir Path folder) throws IOException {
    Dataset<Row> data = rows(14, 900, 2);
    // Values that no category has, and that are not finite, are scored too.
    Dataset<Row> scored =
        data.union(
                Frames.of(
                    List.of(
                        Frames.row(0, 1, Double.NaN, 0, 0, 0, 7, 2.5, -1, 0, 1),
                        Frames.row(0, 1, 1, 0, 0, 0, 1.5, 11, 0, 0, 3)),
                    1))
            .coalesce(1);
    PipelineStage[] estimators = {
      with(
          new DecisionTreeClassifier(),
          "rawPredictionCol",
          "",
          "probabilityCol",
          "",
          "thresholds",
          new double[] {0.9, 0.1}),
      with(new DecisionTreeRegressor(), "varianceCol", "variance"),
      with(
          new RandomForestClassifier(),
          "numTrees",
          40,
          "maxDepth",
          6,
          "thresholds",
          new double[] {0.7, 0.3}),
      with(new RandomForestRegressor(), "numTrees", 35, "maxDepth", 6),
      with(new GBTClassifier(), "maxIter", 3, "rawPredictionCol", "", "probabilityCol", "chance"),
      with(new GBTRegressor(), "maxIter", 3)
    };
    for (int i = 0; i < estimators.length; i++) {
      with((Estimator<?>) estimators[i], "predictionCol", "prediction" + i, "leafCol", "leaf" + i);
    }
    PipelineModel ours =
        new Pipeline()
            .setStages(
                Stream.of(estimators)
                    .map(stage -> ((Estimator<?>) stage).fit(data))
                    .toArray(PipelineStage[]::new))
            .fit(data);
    String path = folder.resolve("model").toString();
    ours.write().save(path);
    PipelineModel stock = PipelineModel.load(path);
    Dataset<Row> actual = ours.transform(scored);
    Dataset<Row> expected = stock.transform(scored);

    assertThat(stock.stages())
        .allMatch(stage -> stage.getClass().getName().startsWith("org.apache"));
    assertThat(Models.accelerate(stock).stages())
        .noneMatch(stage -> stage.getClass().getName().startsWith("org.apache"));
    assertThat(actual.schema().simpleString()).isEqualTo(expected.schema().simpleString());
    Stock.assertClose(numbers(actual), numbers(expected), 1e-14);
    assertThat(actual.queryExecution().executedPlan().toString())
        .contains("BatchScore")
        .doesNotContain("UDF");
  }

  private static double[] numbers(Dataset<Row> rows) {
    return rows.drop("features").collectAsList().stream()
        .flatMap(row -> IntStream.range(0, row.size()).mapToObj(row::get))
        .flatMapToDouble(
            cell ->
                cell instanceof Vector vector
                    ? Arrays.stream(vector.toArray())
                    : DoubleStream.of((Double) cell))
        .toArray();
  }

  @Test
  void badInputIsNamed() {
    Dataset<Row> data = rows(15, 60, 3);
    assertRefused(
        new DecisionTreeClassifier().setMaxBins(8),
        data,
        "Feature 5",
        "9 categories",
        "Raise maxBins");
    assertRefused(new DecisionTreeClassifier().setMaxBins(70_000), data, "at most 65536 bins");
    assertRefused(new DecisionTreeClassifier(), data.limit(5), "feature 5 9 categories", "5 rows");
    assertRefused(
        new DecisionTreeClassifier(),
        data.withColumn("label", expr("label * 70")),
        "the label 140.0",
        "StringIndexer");
    assertRefused(new GBTClassifier(), data, "the label 2.0", "only 0 and 1");
    assertRefused(new GBTRegressor().setValidationIndicatorCol("weight"), data, "needs booleans");
    assertRefused(
        new GBTRegressor().setValidationIndicatorCol("held"),
        data.withColumn("held", expr("true")),
        "no row of a positive weight to train");
    assertRefused(
        new GBTRegressor().setValidationIndicatorCol("held"),
        data.withColumn("held", expr("false")),
        "is marked for validation");
    assertRefused(
        new DecisionTreeRegressor(), data.withColumn("label", expr("label * 1e200")), "overflow");
    Dataset<Row> wrong =
        data.union(Frames.of(List.of(Frames.row(0, 1, 0, 0, 0, 0, 3, 0, 0, 0, 0)), 1))
            .withMetadata("features", data.schema().apply("features").metadata());
    assertRefused(new RandomForestRegressor(), wrong, "feature 4 the categories 0 to 2");
  }

  private static void assertRefused(Estimator<?> estimator, Dataset<Row> data, String... words) {
    assertThatThrownBy(() -> estimator.fit(data)).hasMessageContainingAll(words);
  }
}
