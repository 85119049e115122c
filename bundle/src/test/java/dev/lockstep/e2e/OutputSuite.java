package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepException;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.testing.Eventually;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rows of the ranks as a DataFrame, and checkpoints that are too large for the driver. */
class OutputSuite {
  private final int ranks = App.defaultRanks();
  private final LockstepJob<Integer> job = Lockstep.on(App.numbers(100, ranks)).ranks(ranks);

  @Test
  void theRowsAreComputedOnceAndComeInRankOrder() {
    LongAccumulator calls = App.SPARK.sc().longAccumulator();

    Dataset<Row> rows =
        job.toDataset(
            Outputs.SCHEMA,
            (comm, own) -> {
              calls.add(1);
              return Outputs.stamped(comm, own);
            });

    assertThat(calls.value()).isEqualTo(ranks);
    Outputs.assertWhole(rows, 100);
    assertThat(rows.collectAsList()).extracting(row -> row.getInt(0)).isSorted();
    assertThat(rows.schema()).isEqualTo(Outputs.SCHEMA);
    assertThat(calls.value()).isEqualTo(ranks);
  }

  @Test
  void theyOutliveTheirResidentDataAndCanFeedAnotherJob() {
    Dataset<Row> rows;
    try (ResidentData data = job.load(Residents::load)) {
      rows =
          data.toDataset(
              Outputs.SCHEMA,
              (comm, shard) -> Outputs.stamped(comm, Residents.rows(comm, shard).iterator()));
    }

    try (ResidentData again = Lockstep.on(rows).loadColumns("id")) {
      assertThat(again.<Long>run((comm, shard) -> shard.rows()).stream().mapToLong(n -> n).sum())
          .isEqualTo(100);
    }
  }

  @Test
  void aLargeResultHasSeveralPartitionsForEachRank() {
    Dataset<Row> rows =
        App.job(1)
            .toDataset(
                StructType.fromDDL("id int, bytes binary, floats array<float>, text string"),
                (comm, none) ->
                    IntStream.range(0, 20)
                        .mapToObj(
                            id -> RowFactory.create(id, new byte[1 << 20], new float[] {id}, null))
                        .iterator());

    assertThat(rows.rdd().getNumPartitions()).isEqualTo(2);
    assertThat(
            rows.where("length(bytes) = 1048576 and floats[0] = id and text is null")
                .select("id")
                .collectAsList())
        .extracting(row -> row.getInt(0))
        .isEqualTo(IntStream.range(0, 20).boxed().toList());
  }

  @Test
  void ranksMayReturnNoRows() {
    Dataset<Row> none = job.toDataset(Outputs.SCHEMA, (comm, own) -> Collections.emptyIterator());

    assertThat(none.collectAsList()).isEmpty();
    assertThat(none.count()).isZero();
  }

  @Test
  void aRowThatDoesNotFitShowsBothSides() {
    assertMisfit(RowFactory.create(1), "Row 1 has 1 value(s), but the schema has 2 field(s)");
    assertMisfit(RowFactory.create(1, 2L, 3), "3 value(s)", "struct<a:int,b:bigint>");
    assertMisfit(RowFactory.create(1, 2), "the Integer 2 in the field 'b', whose type is bigint");
    assertMisfit(RowFactory.create(null, 2L), "null in the field 'a', whose type is int not null");
    assertMisfit(null, "Row 1 is null");
    assertThatThrownBy(
            () ->
                App.job(1)
                    .toDataset(
                        StructType.fromDDL("x array<float>"),
                        (comm, none) -> List.of(RowFactory.create(new double[] {1, 2})).iterator()))
        .hasMessageContainingAll("the double[] [1.0, 2.0]", "array<float>");
  }

  @Test
  void blocksAreFreedWithTheLastDataFrameThatReadsThem() {
    awaitNoBlocks();
    AtomicReference<Dataset<Row>> derived =
        new AtomicReference<>(job.toDataset(Outputs.SCHEMA, Outputs::stamped).where("id < 10"));

    System.gc();
    assertThat(derived.get().count()).isEqualTo(10);
    assertThat(Outputs.storedBlocks()).isEqualTo(ranks * Math.min(2, ranks));
    derived.set(null);
    awaitNoBlocks();
  }

  @Test
  void withACheckpointDirectoryTheyAreFilesWhileTheyAreNeeded(@TempDir Path folder) {
    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      AtomicReference<Dataset<Row>> rows =
          new AtomicReference<>(job.toDataset(Outputs.SCHEMA, Outputs::stamped));

      assertThat(CheckpointDirectory.entries(directory.path())).hasSize(1 + ranks);
      assertThat(rows.get().collectAsList()).hasSize(100);
      rows.set(null);
      Eventually.holds(
          () -> {
            System.gc();
            assertThat(CheckpointDirectory.entries(directory.path())).isEmpty();
          });
    }
  }

  @Test
  void aFailedJobLeavesNoFiles(@TempDir Path folder) {
    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      String path = directory.path();

      assertThatThrownBy(
              () ->
                  App.job(1)
                      .toDataset(
                          StructType.fromDDL("bytes binary"),
                          (comm, none) ->
                              Stream.generate(
                                      () -> {
                                        assertThat(CheckpointDirectory.entries(path))
                                            .as("stored")
                                            .isEmpty();
                                        return RowFactory.create(new Object[] {new byte[1 << 20]});
                                      })
                                  .iterator()))
          .hasMessageContainingAll("stored", "part-0");
      assertThat(CheckpointDirectory.entries(path)).isEmpty();
    }
  }

  @Test
  void aLargeCheckpointIsOneFileUntilTheJobEnds(@TempDir Path folder) {
    assertThatThrownBy(
            () -> App.job(1).foreach((comm, none) -> comm.saveCheckpoint(new byte[17 << 20])))
        .hasMessageContainingAll("17.0 MiB", "16.0 MiB", "setCheckpointDir()");

    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      String path = directory.path();
      App.job(1)
          .foreach(
              (comm, none) -> {
                comm.saveCheckpoint(new byte[17 << 20]);
                comm.saveCheckpoint(new byte[18 << 20]);
                assertThat(CheckpointDirectory.entries(path)).as("a folder and a file").hasSize(2);
              });
      assertThat(CheckpointDirectory.entries(path)).isEmpty();
    }
  }

  private static void assertMisfit(Row row, String... parts) {
    StructType schema = StructType.fromDDL("a int not null, b long");
    assertThatThrownBy(
            () ->
                App.job(1)
                    .toDataset(
                        schema,
                        (comm, none) -> Arrays.asList(RowFactory.create(1, null), row).iterator()))
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll(parts);
  }

  private static void awaitNoBlocks() {
    Eventually.holds(
        () -> {
          System.gc();
          assertThat(Outputs.storedBlocks()).isZero();
        });
  }
}
