package dev.lockstep.e2e;

import static org.apache.spark.ml.functions.array_to_vector;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.ml.load.FeatureQuery;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LinearSVC;
import dev.lockstep.ml.LogisticRegression;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.feature.HashingTF;
import org.apache.spark.ml.feature.OneHotEncoder;
import org.apache.spark.ml.feature.OneHotEncoderModel;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.feature.VectorSizeHint;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Features that are read from columnar batches, or from what MLlib would make them of. */
class FeatureInputSuite {
  private static final List<String> PARTS =
      List.of("f", "d", "i", "b", "money", "zero", "holes", "hot", "hot2", "stored", "embedding");

  private static Dataset<Row> files;
  private static OneHotEncoderModel encoder;

  @BeforeAll
  static void writeFiles(@TempDir Path folder) {
    String path = folder.resolve("rows").toString();
    Dataset<Row> rows =
        Frames.SQL
            .range(0, 300, 1, 3)
            .selectExpr(
                "id",
                "float(randn(1)) f",
                "randn(2) d",
                "int(id % 7 - 3) i",
                "id % 3 = 0 b",
                "cast(id / 8 as decimal(9, 3)) money",
                "if(id % 5 = 0, 1.5d, -0.0d) zero",
                "case when id % 17 = 3 then null when id % 19 = 4 then double('NaN') else id end"
                    + " holes",
                "int(id % 23) category",
                "double(id % 4) other",
                "array(float(randn(3)), float(id % 2), float(randn(4))) floats",
                "transform(sequence(1, 70), j -> if((id + j) % 9 < id % 10, 0, sin(id * j)))"
                    + " doubles");
    assemble(
            rows.withColumn("wide", array_to_vector(col("doubles"))),
            "stored",
            "error",
            List.of("wide"))
        .write()
        .parquet(path);
    files = Frames.SQL.read().parquet(path);
    encoder =
        new OneHotEncoder()
            .setInputCols(new String[] {"category", "other"})
            .setOutputCols(new String[] {"hot", "hot2"})
            .setHandleInvalid("keep")
            .fit(files.where("category < 20"));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void anAssemblersInputsGiveSparksVectors(int seed) {
    Random random = new Random(seed);
    List<String> parts = new ArrayList<>(PARTS);
    Collections.shuffle(parts, random);
    parts = parts.subList(0, seed == 1 ? parts.size() : 2 + random.nextInt(6));
    OneHotEncoderModel encoding = encoder.copy(ParamMap.empty()).setDropLast(random.nextBoolean());
    Dataset<Row> inputs =
        new VectorSizeHint()
            .setInputCol("embedding")
            .setSize(3)
            .setHandleInvalid("optimistic")
            .transform(encoding.transform(withEmbedding("floats")));
    Dataset<Row> query =
        assemble(inputs, "all", seed % 3 == 0 ? "skip" : "keep", parts)
            .where("rand(5) < 0.9")
            .sample(0.9, seed)
            .as("t")
            .select(col("t.all").as("features"));
    assertThat(assertReadsAsSpark(query).format().steps()).startsWith("VectorAssembler");
  }

  @Test
  void anEncodersCategoriesAreReadInPlaceOfItsVectors() {
    Dataset<Row> encoded =
        encoder.transform(files.withColumn("other", expr("if(id = 7, null, other + id % 2 / 2)")));
    Dataset<Row> query = assemble(encoded, "features", "keep", List.of("hot", "f", "hot2"));
    assertThat(assertReadsAsSpark(query).format().steps())
        .containsExactly("VectorAssembler", "OneHotEncoder");
  }

  @ParameterizedTest
  @ValueSource(strings = {"floats", "doubles"})
  void arraysComeFromTheFilesBatches(String column) {
    FeatureQuery query = assertReadsAsSpark(withEmbedding(column).selectExpr("embedding features"));
    assertThat(query.format().steps()).containsExactly("array_to_vector");
    assertThat(query.rows(List.of()).path()).isEqualTo(QueryRows.BATCHES);
  }

  @ParameterizedTest
  @CsvSource({"262144,false,true", "67,false,true", "64,true,true", "5,false,false"})
  void termsAreHashedAsSparkHashesThem(int length, boolean binary, boolean seen) {
    Dataset<Row> words =
        files.selectExpr(
            "f",
            "slice(concat(array(null, '', 'größe', '😀', string(unhex('41ff'))),"
                + " transform(doubles, x -> string(int(x * id)))), 1, int(id % 76)) words");
    Dataset<Row> hashed =
        new HashingTF()
            .setInputCol("words")
            .setOutputCol("terms")
            .setNumFeatures(length)
            .setBinary(binary)
            .transform(words);
    assertThat(
            assertReadsAsSpark(hashed.selectExpr("terms features"))
                .format()
                .steps()
                .contains("HashingTF"))
        .isEqualTo(seen);
    assertReadsAsSpark(assemble(hashed, "features", "error", List.of("terms", "f")));
  }

  @Test
  void storedVectorsComeFromTheFilesBatches() {
    FeatureQuery query = assertReadsAsSpark(files.selectExpr("i", "stored features"));
    assertThat(query.rows(List.of(col("i"))).path()).isEqualTo(QueryRows.BATCHES);
  }

  @Test
  void otherPlansAreReadAsTheyAre() {
    Dataset<Row> assembled = assemble(files, "features", "error", List.of("f", "d"));
    List<Dataset<Row>> others =
        List.of(
            assembled.orderBy("d"),
            assembled.union(assembled),
            assembled.where("features is not null"),
            files.select(array_to_vector(expr("array(rand(1))")).as("features")));
    others.forEach(query -> assertThat(assertReadsAsSpark(query).format().steps()).isEmpty());
  }

  @Test
  void aCachedDataFrameIsReadFromItsCache() {
    Dataset<Row> cached = assemble(files, "features", "error", List.of("f", "d")).cache();
    try {
      FeatureQuery query = assertReadsAsSpark(cached.where("id > 3"));
      assertThat(query.format().steps()).isEmpty();
      assertThat(query.dataset().queryExecution().optimizedPlan().toString()).contains("InMemory");
    } finally {
      cached.unpersist();
    }
  }

  @Test
  void aFitHasTheBitsOfOneOnSparksVectors() {
    Dataset<Row> query =
        assemble(encoder.transform(files), "features", "error", List.of("f", "hot2", "stored"));
    Dataset<Row> rows = Frames.SQL.createDataFrame(query.toJavaRDD(), query.schema());
    LinearRegression fit = new LinearRegression().setLabelCol("i").setWeightCol("money");
    assertThat(fit.setRegParam(0.1).fit(query).coefficients().toArray())
        .containsExactly(fit.fit(rows).coefficients().toArray());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          id % 19 != 4 | null from the VectorAssembler's input 'holes'
          id % 17 != 3 | NaN from the VectorAssembler's input 'holes'
          """)
  void anInvalidInputIsNamed(String filter, String message) {
    Dataset<Row> query = assemble(files.where(filter), "features", "error", List.of("f", "holes"));
    assertThatThrownBy(() -> new KMeans().fit(query))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("Column 'features' has " + message, "handleInvalid");
  }

  @Test
  void anUnknownCategoryIsNamed() {
    OneHotEncoderModel strict = encoder.copy(ParamMap.empty()).setHandleInvalid("error");
    assertThatThrownBy(() -> new KMeans().setFeaturesCol("hot").fit(strict.transform(files)))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("Column 'hot' has the category 2", "'keep'");
  }

  @Test
  void aNullInAnArrayIsNamed(@TempDir Path folder) {
    String path = folder.resolve("rows").toString();
    Dataset<Row> rows = files.selectExpr("concat(doubles, array(if(id = 5, null, 1d))) x");
    rows.write().parquet(path);
    for (Dataset<Row> arrays : List.of(rows, Frames.SQL.read().parquet(path))) {
      Dataset<Row> query = arrays.select(array_to_vector(col("x")).as("features"));
      assertThatThrownBy(() -> new KMeans().fit(query))
          .isExactlyInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Column 'features' has null at index 70");
    }
  }

  @Test
  void aFitSaysHowItGotItsRows() {
    Dataset<Row> cached = files.select("f", "d").cache();
    try (Log log = new Log()) {
      new KMeans("files").setFeaturesCol("embedding").fit(withEmbedding("floats"));
      Dataset<Row> query = assemble(cached.where("f < d"), "features", "error", List.of("f", "d"));
      new KMeans("first").fit(query);
      new KMeans("second").fit(query);
      assertThat(log.linesWith(" to get its rows"))
          .satisfiesExactly(
              line ->
                  assertThat(line)
                      .startsWith("files took")
                      .contains("of the " + App.backend() + " backend", "300 rows of 3 features")
                      .endsWith("in columnar batches, and did the work of array_to_vector."),
              line ->
                  assertThat(line)
                      .containsPattern("one by one, since Spark's \\w+ gives no batches"),
              line -> assertThat(line).endsWith("shared them with an earlier fit of first."));
    } finally {
      cached.unpersist();
    }
  }

  @Test
  void aFitAfterASplitAndAModelsQueryMakeSparksVectorsWithoutItsFunctions() {
    Dataset<Row> encoded =
        encoder.transform(
            withEmbedding("floats").withColumn("other", expr("if(id = 7, null, other)")));
    Dataset<Row> query =
        assemble(encoded, "features", "keep", List.of("hot", "f", "hot2", "holes"));
    Dataset<Row> scored = new KMeans().setFeaturesCol("embedding").fit(query).transform(query);
    Column[] vectors = {query.col("features"), col("hot"), col("hot2"), col("embedding")};
    Dataset<Row> ours = scored.select(ArrayUtils.add(vectors, col("prediction")));
    Dataset<Row> sparks = query.select(vectors);
    assertThat(ours.queryExecution().optimizedPlan().toString()).doesNotContain("UDF");
    assertThat(sparks.queryExecution().optimizedPlan().toString()).doesNotContain("lockstep");
    assertThat(ours.collectAsList().stream().map(row -> row.toString().replaceAll(",.]$", "]")))
        .containsExactlyElementsOf(sparks.collectAsList().stream().map(Row::toString).toList());

    Dataset<Row> together =
        ours.union(sparks.withColumn("prediction", expr("-1")).localCheckpoint());
    assertThat(
            together
                .groupBy("features", "embedding")
                .agg(expr("count(prediction) n"))
                .where("n != 2")
                .count())
        .as("rows whose bytes differ from Spark's")
        .isZero();

    Dataset<Row> split = query.select("id", "features").randomSplit(new double[] {3, 1}, 1)[0];
    assertThat(assertReadsAsSpark(split).format().steps()).isEmpty();
  }

  /** Without the outer join, Spark drops its own guard of the encoder, but leaves its mark. */
  @Test
  void aUsersConditionAroundAnEncoderIsKept() {
    Dataset<Row> ids = Frames.SQL.range(300).selectExpr("id", "double(id % 4) other");
    Dataset<Row> joined = files.drop("other").join(ids, "id", "left").where("other is not null");
    Dataset<Row> query =
        encoder
            .transform(joined)
            .selectExpr("id", "if(holes is null, null, hot2) features")
            .orderBy("id");
    assertReadsAsSpark(query.drop("id").coalesce(1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"floats", "doubles"})
  void everyEstimatorTakesArraysFromFiles(String column) {
    Dataset<Row> arrays = files.select(col(column).as("features"), expr("int(d > 0) label"));
    Dataset<Row> vectors = arrays.withColumn("features", array_to_vector(col("features")));
    for (Estimator<?> estimator :
        List.<Estimator<?>>of(
            Stock.pca(2),
            new KMeans().setMaxIter(2),
            new LinearRegression().setRegParam(0.1),
            new LinearSVC().setMaxIter(2),
            new LogisticRegression().setMaxIter(2))) {
      Pipeline pipeline = new Pipeline().setStages(new PipelineStage[] {estimator});
      assertThat(pipeline.fit(arrays).transform(arrays).drop("features").collectAsList())
          .isEqualTo(pipeline.fit(vectors).transform(vectors).drop("features").collectAsList());
    }
  }

  private static Dataset<Row> withEmbedding(String column) {
    return files.withColumn("embedding", array_to_vector(col(column)));
  }

  private static Dataset<Row> assemble(
      Dataset<Row> rows, String output, String handleInvalid, List<String> inputs) {
    return new VectorAssembler()
        .setInputCols(inputs.toArray(String[]::new))
        .setOutputCol(output)
        .setHandleInvalid(handleInvalid)
        .transform(rows);
  }

  /** Compares the vectors as text, which shows their form and each NaN, partition by partition. */
  private static FeatureQuery assertReadsAsSpark(Dataset<Row> query) {
    FeatureQuery features = FeatureQuery.of(query, "features");
    assertThat(features.dataset().drop(features.inputs().toArray(String[]::new)).schema())
        .isEqualTo(query.schema());
    QueryRows rows = features.rows(List.of());
    List<List<String>> expected =
        query.select("features").toJavaRDD().glom().collect().stream()
            .map(part -> part.stream().map(row -> String.valueOf(row.get(0))).toList())
            .toList();
    assertThat(expected.stream().flatMap(List::stream)).isNotEmpty();
    assertThat(
            rows.rows()
                .mapPartitions(new VectorTexts(features.format(), rows.fields()))
                .glom()
                .collect())
        .isEqualTo(expected);
    return features;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void filtersAndAnIndexerRunOnTheFilesBatches(boolean dictionary, @TempDir Path folder) {
    String path = folder.resolve("rows").toString();
    Frames.SQL
        .range(0, 20_000, 1, 2)
        .selectExpr(
            "id",
            "float(id % 50) f",
            "if(id % 13 = 0, null, smallint(id % 9)) s",
            "if(id % 11 = 0, null, concat('name', id * 7 % if(id % 3 = 0, 9001, 5))) name",
            "int(id % 6) code")
        .write()
        .option("parquet.enable.dictionary", dictionary)
        .parquet(path);
    Dataset<Row> stored = Frames.SQL.read().parquet(path);
    Dataset<Row> sampled =
        stored.where("f != 7").where("monotonically_increasing_id() % 3 != 1 and rand(2) < 0.9");
    for (String handleInvalid : List.of("keep", "skip")) {
      Dataset<Row> indexed =
          new StringIndexer()
              .setInputCols(new String[] {"name", "code"})
              .setOutputCols(new String[] {"a", "b"})
              .setHandleInvalid(handleInvalid)
              .fit(stored.where("id < 9000"))
              .transform(sampled)
              .withColumn("half", expr("if(s = 4, null, s / 2)"));
      FeatureQuery query =
          assertReadsAsSpark(assemble(indexed, "features", "keep", List.of("a", "f", "half", "b")));

      assertThat(query.rows(List.of()).path()).isEqualTo(QueryRows.BATCHES);
    }
  }

  @Test
  void aColumnIsNotComputedForRowsThatALaterFilterDrops() {
    Dataset<Row> query =
        files
            .selectExpr("i", "rand(1) r", "if(i = 0, double(raise_error('dropped')), d) x")
            .where("i != 0");

    assertReadsAsSpark(assemble(query, "features", "error", List.of("r", "x")));
  }
}
