package dev.lockstep.e2e;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.Matrix;
import dev.lockstep.Minibatches;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.barrier.Columns;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.barrier.Rows;
import dev.lockstep.barrier.ShardFunction;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A DataFrame's columns as matrices, on whatever backend the executors have. */
class ColumnsSuite {
  @Test
  void eachTypeLoadsExactlyFromParquet(@TempDir Path folder) {
    String file = folder.resolve("rows").toString();
    Frames.SQL
        .range(0, 3, 1, 2)
        .selectExpr(
            "9223372036854775807 - id as big",
            "int(id) as `an.int`",
            "tinyint(-id) as small",
            "id = 1 as flag",
            "float(id / 2) as half",
            "cast(id / 4 as decimal(9, 2)) as money",
            "cast(id as decimal(18, 0)) as whole",
            "array(float(id), float(7)) as floats",
            "array(smallint(id), smallint(8)) as shorts",
            "named_struct('x', id / 8) as nested")
        .write()
        .parquet(file);
    String[] names = {
      "an.int", "small", "flag", "half", "money", "whole", "floats", "shorts", "nested.x"
    };

    try (ResidentData data =
        Lockstep.on(Frames.SQL.read().parquet(file)).loadColumns(Columns.of("big").and(names))) {
      List<List<String>> byRank =
          data.run(
              (comm, shard) -> {
                List<String> rows = new ArrayList<>();
                for (ResidentBlock block : shard.blocks()) {
                  for (int row = 0; row < block.rows(); row++) {
                    String text = "" + block.matrix("big").values().toLongArray()[row];
                    for (String name : names) {
                      Matrix matrix = block.matrix(name).rows(row, 1);
                      text += " " + matrix.type() + Arrays.toString(matrix.toDoubleArray());
                    }
                    rows.add(text);
                  }
                }
                return rows;
              });

      assertThat(byRank.stream().flatMap(List::stream))
          .hasSize(3)
          .contains(
              "9223372036854775806 INT32[1.0] INT32[-1.0] INT32[1.0] FLOAT32[0.5] FLOAT64[0.25]"
                  + " INT64[1.0] FLOAT32[1.0, 7.0] INT32[1.0, 8.0] FLOAT64[0.125]");
    }
  }

  /** The partitions start with vectors of both kinds, and have many blocks each. */
  @Test
  void vectorsHaveOneFormatAndTheirValuesInEach() {
    Columns columns = Columns.of("id").and(FLOAT32, "short", "long");
    LockstepJob<Row> job = Lockstep.on(NumberedRows.frame(90, 3)).option("maxDeviceMemory", "2m");

    assertFormats(job, columns, false, true);
    assertFormats(job, columns.sparse("short").dense("long"), true, false);
  }

  @Test
  void onePartitionIsSpreadOverAllRanks() {
    try (ResidentData data = Lockstep.on(Frames.SQL.range(0, 120, 1, 1)).loadColumns("id")) {
      assertThat(data.<Long>run((comm, shard) -> shard.rows())).containsOnly(120L / data.ranks());
    }
  }

  @Test
  void stateStartsAtZeroLastsAndSpillsWithItsRows() {
    Columns columns = Columns.of("id").withState("seen", FLOAT64, 64);
    try (ResidentData data =
        Lockstep.on(Frames.SQL.range(0, 4000, 1, 4))
            .option("maxDeviceMemory", "1m")
            .loadColumns(columns)) {
      ShardFunction<Shard, Boolean> pass =
          (comm, shard) -> {
            for (ResidentBlock block : shard.blocks()) {
              Matrix seen = block.matrix("seen");
              seen.assign("(seen, id) -> seen + id + column", seen, block.matrix("id"));
            }
            return shard.isStreamed();
          };
      assertThat(data.run(pass)).containsOnly(true);
      data.run(pass);

      StructType schema = StructType.fromDDL("id long, seen array<double>");
      Dataset<Row> state =
          data.toDataset(
              schema,
              (comm, shard) ->
                  shard.blocks().stream()
                      .flatMap(block -> Rows.of(schema, block.matrix("id"), block.matrix("seen")))
                      .iterator());
      assertThat(state.where("seen[0] = 2 * id and seen[63] = 2 * (id + 63)").count())
          .isEqualTo(4000);
    }
  }

  @Test
  void anEmptyDataFrameHasNoRowsAndNoBatches() {
    try (ResidentData data = Lockstep.on(NumberedRows.frame(0, 2)).loadColumns("id", "short")) {
      assertThat(
              data.<String>run(
                  (comm, shard) -> {
                    Minibatches batches = shard.minibatches(4, 0);
                    assertThatThrownBy(batches::next).hasMessageContaining("no rank has a row");
                    return List.of(
                            shard.rows(), shard.width("id"), shard.width("short"), batches.count())
                        .toString();
                  }))
          .containsOnly("[0, 1, 0, 0]");
    }
  }

  @Test
  void wrongColumnsAreRefusedBeforeAnyLoad() {
    LockstepJob<Row> job =
        Lockstep.on(
            Frames.SQL.sql("select 1 as a, 'x' as text, array(array(1)) as deep, 1.5 as money"));

    assertRefused(() -> job.loadColumns("b"), "'b'", "[a, text, deep, money]");
    assertRefused(() -> job.loadColumns("*"), "'*' is not one column");
    assertRefused(() -> job.loadColumns("text"), "'text' has the type string", "numbers");
    assertRefused(() -> job.loadColumns("deep"), "array<array<int>>");
    assertRefused(() -> job.loadColumns(Columns.of(INT64, "money")), "decimal(2,1)", "INT64");
    assertRefused(job::loadColumns, "No column was named");
    assertRefused(() -> job.loadColumns("a", "a"), "'a' is named twice");
    assertRefused(() -> Columns.of(FLOAT16, "a"), "FLOAT16", "FLOAT32");
    assertRefused(() -> Columns.of("a").sparse("b"), "'b'", "[a]");
    assertRefused(() -> Columns.of("a").withState("s", INT32, 0), "width 0", "at least 1");
    assertRefused(() -> Columns.of("a").withState("s", INT64, 1 << 28), "2.0 GiB", "1.0 GiB");
    assertThatThrownBy(() -> App.job(1).loadColumns("a")).hasMessageContaining("is an RDD");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "if(id = 3, null, id)         | FLOAT32 | has null, in row 1 of partition 1",
        "array(1, if(id = 2, null, 1)) | FLOAT32 | has null at index 1, in row 0 of partition 1",
        "array_repeat(1, int(id) + 1) | FLOAT32 | has rows of the lengths",
        "array_repeat(1, if(id < 2, 3, 5)) | FLOAT32 | has rows of the lengths 3 and 5",
        "array_repeat(1, 0)           | FLOAT32 | has the length 0",
        "if(id = 1, 1.5D, 1D)         | INT64   | has 1.5, in row 1 of partition 0. INT64 cannot",
        "id + 2147483645              | INT32   | has 2147483648, in row 1 of partition 1. INT32"
      })
  void aBadValueNamesItsColumn(String expression, ElementType type, String message) {
    Dataset<Row> rows = Frames.SQL.range(0, 4, 1, 2).selectExpr(expression + " as x");

    assertThatThrownBy(() -> Lockstep.on(rows).loadColumns(Columns.of(type, "x")))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("Column 'x' " + message);
  }

  @Test
  void wrongUsesOfAShardSayWhatItHas() {
    try (ResidentData data = Lockstep.on(Frames.SQL.range(4)).loadColumns("id");
        ResidentData own = App.job(data.ranks()).load(Residents::load)) {
      data.runWith(
          List.of(own),
          (comm, shards) -> {
            Shard shard = shards.get(0);
            assertThatThrownBy(() -> shard.width("x")).hasMessageContainingAll("'x'", "[id]");
            assertThatThrownBy(() -> shard.minibatches(0, 0)).hasMessageContaining("0 rows");
            Minibatches batches = shard.minibatches(1, 0);
            batches.close();
            assertThatThrownBy(batches::next).hasMessageContaining("closed");
            assertThatThrownBy(shards.get(1)::rows).hasMessageContaining("loadColumns()");
            assertThatThrownBy(() -> shards.get(1).blocks().get(0).matrix("id"))
                .hasMessageContaining("loadColumns()");
            return true;
          });
    }
    Residents.assertNone();
  }

  @Test
  void matricesBecomeTheTypesOfTheirFields() {
    StructType schema =
        StructType.fromDDL("a int, b boolean, c float, d array<long>")
            .add("e", SQLDataTypes.VectorType());

    Dataset<Row> rows =
        App.job(1)
            .toDataset(
                schema,
                (comm, none) -> {
                  Matrix all = comm.device().matrix(FLOAT64, 2, 2);
                  all.values().copyFrom(new double[] {0, 0.5, 3, 4});
                  Matrix first = all.columns(0, 1);
                  assertMisfit("p double", "has 2 columns, but the field takes 1", all);
                  assertMisfit("p string", "(string) cannot become", first);
                  assertMisfit("p long", "has 0.5 in row 0", all.columns(1, 1));
                  assertMisfit(
                      "p int, q int", "has 1 rows, but the first has 2", first, first.rows(0, 1));
                  assertMisfit("p int", "1 field(s), but there are 2 matrices", first, first);
                  return Rows.of(schema, first, first, all.columns(1, 1), first, all).iterator();
                });

    assertThat(rows.collectAsList())
        .extracting(row -> List.of(row.get(0), row.get(1), row.get(2), row.getList(3), row.get(4)))
        .containsExactly(
            List.of(0, false, 0.5f, List.of(0L), Vectors.dense(0, 0.5)),
            List.of(3, true, 4f, List.of(3L), Vectors.dense(3, 4)));
  }

  private static void assertMisfit(String schema, String message, Matrix... matrices) {
    assertRefused(() -> Rows.of(StructType.fromDDL(schema), matrices).toList(), message);
  }

  private static void assertFormats(
      LockstepJob<Row> job, Columns columns, boolean shortSparse, boolean longSparse) {
    try (ResidentData data = job.loadColumns(columns)) {
      List<long[]> ids =
          data.run(
              (comm, shard) -> {
                assertThat(shard.width("long")).isEqualTo(NumberedRows.LONG);
                assertThat(shard.blocks()).hasSizeGreaterThan(1);
                LongStream.Builder seen = LongStream.builder();
                for (ResidentBlock block : shard.blocks()) {
                  assertThat(block.matrix("short").isSparse()).isEqualTo(shortSparse);
                  assertThat(block.matrix("long").isSparse()).isEqualTo(longSparse);
                  assertThat(block.matrix("long").type()).isEqualTo(FLOAT32);
                  LongStream.of(NumberedRows.check(block::matrix)).forEach(seen);
                }
                return seen.build().toArray();
              });
      assertThat(ids.stream().flatMapToLong(LongStream::of).sorted().toArray())
          .isEqualTo(LongStream.range(0, 90).toArray());
    }
  }

  private static void assertRefused(ThrowingCallable call, String... parts) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(parts);
  }
}
