package dev.lockstep.e2e;

import static dev.lockstep.e2e.Stock.assertClose;
import static dev.lockstep.e2e.Stock.like;
import static dev.lockstep.e2e.Stock.with;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.internal.ml.factors.DevicePairScores;
import dev.lockstep.internal.ml.factors.DeviceTopScores;
import dev.lockstep.internal.ml.factors.HeapPairScores;
import dev.lockstep.internal.ml.factors.HeapTopScores;
import dev.lockstep.internal.ml.factors.IdFactors;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.factors.TopScores;
import dev.lockstep.internal.ml.score.Product;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchScoreExec;
import dev.lockstep.ml.ALS;
import dev.lockstep.ml.Models;
import dev.lockstep.ml.RegressionEvaluator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** ALS and its model, beside MLlib's. */
class AlsSuite {
  private static final StructType SCHEMA = StructType.fromDDL("user long, item int, rating double");

  /**
   * The ids are far apart and partly negative, pairs repeat, one user has half of all ratings, and
   * the first partition is empty.
   */
  private static Dataset<Row> ratings(long seed, int count, int users, int items) {
    Random random = new Random(seed);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long user = i % 2 == 0 ? Integer.MIN_VALUE : 100_003L * random.nextInt(users) - 1_000_000;
      rows.add(
          RowFactory.create(user, 7 * random.nextInt(items) - 21, random.nextInt(12) / 2.0 - 1));
    }
    List<List<Row>> partitions =
        List.of(
            List.of(),
            List.copyOf(rows.subList(0, count / 3)),
            List.copyOf(rows.subList(count / 3, count)));
    return Frames.SQL.createDataFrame(
        App.SPARK.parallelize(partitions, 3).flatMap(RandomRows.FLATTEN), SCHEMA);
  }

  private static ALS als() {
    return new ALS().setNumUserBlocks(3).setNumItemBlocks(2).setMaxIter(2).setRank(3);
  }

  @ParameterizedTest
  @CsvSource({
    "1,10,false,false,1",
    "2,5,true,false,",
    "3,37,false,false,",
    "4,1,true,false,1",
    "5,6,false,true,",
    "6,35,true,true,1",
    "7,110,true,false,"
  })
  void theFactorsAreMllibs(
      long seed, int rank, boolean implicit, boolean nonnegative, Integer ranks) {
    ALS ours =
        als()
            .setSeed(seed)
            .setRank(rank)
            .setImplicitPrefs(implicit)
            .setAlpha(2.5)
            .setNonnegative(nonnegative);
    assertSame(with(ranks == null ? ours : ours.setRanks(ranks)), ratings(seed, 2400, 30, 20));
  }

  @Test
  void ranksWithoutRowsGiveMllibsFactors() {
    assertSame(
        with(als().setImplicitPrefs(true)), ratings(8, 2, 1, 1).withColumn("rating", expr("2")));
  }

  @Test
  void spillingAndSmallBatchesChangeNoBit() {
    Dataset<Row> ratings =
        Frames.SQL
            .range(0, 150_000, 1, 2)
            .selectExpr("pmod(hash(id), 3000) user", "pmod(hash(-id), 400) item", "id % 5 rating");
    ALS whole = als().setRanks(1).setRank(16).setMaxIter(1);
    ALSModel spilled = whole.copy(ParamMap.empty()).setOption("maxDeviceMemory", "2m").fit(ratings);
    assertThat(values(spilled.userFactors())).isEqualTo(values(whole.fit(ratings).userFactors()));
    // Several ranks exchange the ratings in many rounds, which changes the order of the sums.
    ALSModel inRounds =
        with(als().setRank(16).setMaxIter(1)).setOption("maxDeviceMemory", "2m").fit(ratings);
    assertClose(values(inRounds.userFactors()), values(spilled.userFactors()), 2e-5);
  }

  @Test
  void aModelGivesSparksRowsAndSavesAsSparks(@TempDir Path folder) throws IOException {
    // Equal ratings would give items equal scores, whose order is open.
    ALSModel ours =
        with(als().setPredictionCol("score"))
            .fit(ratings(9, 600, 30, 300).withColumn("rating", expr("rating + rand(1)")));
    ours.save(folder + "/model");
    ALSModel stock = ALSModel.load(folder + "/model");
    assertThat(stock).isExactlyInstanceOf(ALSModel.class);
    assertThat(Models.accelerate(stock)).isExactlyInstanceOf(ours.getClass());
    Dataset<Row> pairs = ratings(10, 100, 40, 300);
    for (String strategy : List.of("nan", "drop")) {
      ParamMap cold = new ParamMap().put(ours.coldStartStrategy(), strategy);
      assertSameRows(ours.transform(pairs, cold), stock.transform(pairs, cold));
    }
    assertSameRows(ours.recommendForAllUsers(7), stock.recommendForAllUsers(7));
    assertSameRows(ours.recommendForAllItems(50), stock.recommendForAllItems(50));
    assertSameRows(ours.recommendForUserSubset(pairs, 1), stock.recommendForUserSubset(pairs, 1));
    assertSameRows(ours.recommendForItemSubset(pairs, 2), stock.recommendForItemSubset(pairs, 2));
    Dataset<Row> joined =
        pairs
            .withColumn("user", expr("if(rating = 1, user, null)"))
            .localCheckpoint()
            .join(Frames.SQL.range(1, 2).toDF("rating"), "rating");
    assertSameRows(
        ours.transform(joined).where("score < 99").select("item", "score"),
        stock.transform(joined).where("score < 99").select("item", "score"));
    Dataset<Row> exploded =
        pairs
            .selectExpr(
                "if(rating = 1, null, user) user",
                "item",
                "if(rating = 1, array(), array(1)) parts")
            .localCheckpoint()
            .selectExpr("user", "item", "explode(parts)");
    ParamMap drop = new ParamMap().put(ours.coldStartStrategy(), "drop");
    assertSameRows(ours.transform(exploded, drop), stock.transform(exploded, drop));
    ParamMap alike = new ParamMap().put(ours.predictionCol(), "RATING");
    assertSameRows(ours.transform(pairs, alike), stock.transform(pairs, alike));
    assertThatThrownBy(ours.transform(pairs.withColumn("user", expr("2.5")))::collectAsList)
        .hasStackTraceContaining("Column 'user' has the id 2.5");
  }

  @Test
  void aLargeModelScoresInBatchesWithTheBitsOfSingleRows() {
    ALSModel ours =
        with(als().setRank(33).setMaxIter(0))
            .fit(
                Frames.SQL
                    .range(0, 32_000, 1, 2)
                    .selectExpr("3 * id - 99 user", "id % 50 item", "1 rating"));
    Dataset<Row> pairs =
        Frames.SQL
            .range(0, 90_000, 1, 1)
            .selectExpr("int(id - 200) user", "int(id % 53) item", "1.0d rating");
    Dataset<Row> scored = ours.transform(pairs);

    // A score that only some rows reach is not batched.
    assertThat(values(scored.select("user", "prediction")))
        .isEqualTo(values(scored.selectExpr("user", "if(rating > user - 1e9, prediction, null)")));
    ALSModel stock =
        new ALSModel("stock", 33, ours.userFactors(), ours.itemFactors())
            .setUserCol("user")
            .setItemCol("item")
            .setColdStartStrategy("nan");
    assertSameRows(scored, stock.transform(pairs));
    SparkPlan batches =
        scored.queryExecution().executedPlan().find(BatchScoreExec.class::isInstance).get();
    assertThat(batches.longMetric("numGpuRows").value() > 0)
        .isEqualTo(!App.backend().equals("cpu"));
    Dataset<Row> known = pairs.where("user >= 0 and user % 3 = 0 and item < 50");
    assertThat(new RegressionEvaluator().setLabelCol("rating").evaluate(ours.transform(known)))
        .isCloseTo(
            new org.apache.spark.ml.evaluation.RegressionEvaluator()
                .setLabelCol("rating")
                .evaluate(stock.transform(known)),
            within(1e-7));
    assertThatThrownBy(
            () ->
                new RegressionEvaluator()
                    .setLabelCol("rating")
                    .evaluate(ours.transform(known.withColumn("item", expr("nullif(item, 7)")))))
        .hasStackTraceContaining("Column 'item' has a null");
    assertThatThrownBy(
            ours.transform(pairs.withColumn("item", expr("nullif(item, 52)")))::collectAsList)
        .hasStackTraceContaining("Column 'item' has a null");
  }

  @Test
  void aDeviceFindsTheScoresThatACoreDoes() {
    assumeFalse(App.backend().equals("cpu"));
    App.job(1)
        .foreach(
            (comm, rows) -> {
              // Small whole numbers have exact products, and many that tie.
              Random random = new Random(11);
              float[] all = new float[5 * 370];
              for (int i = 0; i < all.length; i++) {
                all[i] = random.nextInt(19) - 9;
              }
              float[] factors = Arrays.copyOf(all, 5 * 41);
              for (int wanted : new int[] {1, 10, 45, 370}) {
                try (TopScores device = new DeviceTopScores(comm.device(), all, 5, wanted)) {
                  assertThat(device.of(factors))
                      .isEqualTo(new HeapTopScores(all, 5, wanted).of(factors));
                }
              }
              IdFactors side =
                  new IdFactors(
                      5,
                      IdTable.ofPlaces(
                          IntStream.range(0, 370).map(i -> 1_000_003 * (i - 99)).toArray()),
                      all);
              double[] pairs =
                  random
                      .ints(2000, -110, 280)
                      .mapToDouble(i -> i == 7 ? 0.5 : 1_000_003.0 * i)
                      .toArray();
              double[] expected = new double[1000];
              double[] actual = new double[1000];
              new HeapPairScores(side, side).multiply(pairs, 1000, expected);
              try (Product device = new DevicePairScores(comm.device(), side, side)) {
                device.multiply(pairs, 1000, actual);
              }
              assertThat(actual).isEqualTo(expected);
            });
  }

  @Test
  void badInputIsNamed() {
    Dataset<Row> data = ratings(12, 40, 5, 5);
    assertRefused(
        als(), data.withColumn("user", expr("3000000000")), "Column 'user' has the id 3000000000");
    assertRefused(als(), data.withColumn("item", expr("0.5")), "Column 'item' has the id 0.5");
    assertRefused(
        als(), data.withColumn("item", expr("nullif(item, 0)")), "Column 'item' has null");
    assertRefused(
        als(),
        data.withColumn("rating", expr("double('NaN')")),
        "Column 'rating' has the rating NaN");
    assertRefused(als(), data.where("rating > 9"), "0 ratings");
    assertRefused(
        als().setRegParam(0), data.withColumn("rating", expr("0")), "singular at regParam 0.0");
    assertRefused(
        als().setRank(200).setOption("maxDeviceMemory", "2m"),
        Frames.SQL.range(5000).selectExpr("id user", "0 item", "1 rating"),
        "5000 users and 1 items at the rank 200 take 3.8 MiB");
    assertRefused(als().setRank(50_000), data, "ALS of the rank 50000");
  }

  private static void assertRefused(ALS ours, Dataset<Row> data, String words) {
    assertThatThrownBy(() -> ours.fit(data))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(words);
  }

  private static void assertSame(ALS ours, Dataset<Row> data) {
    ALSModel actual = ours.fit(data);
    ALSModel expected = like(ours, new org.apache.spark.ml.recommendation.ALS()).fit(data);
    assertThat(actual.userFactors().schema()).isEqualTo(expected.userFactors().schema());
    assertClose(values(actual.userFactors()), values(expected.userFactors()), 2e-5);
    assertClose(values(actual.itemFactors()), values(expected.itemFactors()), 2e-5);
    expected.userFactors().unpersist();
    expected.itemFactors().unpersist();
  }

  private static void assertSameRows(Dataset<Row> actual, Dataset<Row> expected) {
    assertThat(actual.schema()).isEqualTo(expected.schema());
    assertThat(values(expected)).isNotEmpty();
    assertClose(values(actual), values(expected), 1e-6);
  }

  /** Returns all numbers of the rows, which are sorted first. */
  private static double[] values(Dataset<Row> rows) {
    return rows.collectAsList().stream()
        .map(row -> numbers(row).toArray())
        .sorted(Arrays::compare)
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }

  private static DoubleStream numbers(Row row) {
    return IntStream.range(0, row.size())
        .boxed()
        .flatMap(
            i ->
                row.get(i) instanceof Number number
                    ? Stream.<Object>of(number)
                    : row.getList(i).stream())
        .flatMapToDouble(
            value ->
                value instanceof Row inner
                    ? numbers(inner)
                    : DoubleStream.of(((Number) value).doubleValue()));
  }
}
