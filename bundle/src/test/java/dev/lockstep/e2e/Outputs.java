package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Communicator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** What the tests of {@code toDataset} share. */
public final class Outputs {
  static final StructType SCHEMA = StructType.fromDDL("id int, run long");

  private Outputs() {}

  /** Returns each row beside a number that no other run has. */
  public static Iterator<Row> stamped(Communicator comm, Iterator<Integer> rows) {
    long run = comm.broadcastObject(System.nanoTime(), 0);
    return Probes.rows(comm, rows).stream().map(id -> RowFactory.create(id, run)).iterator();
  }

  /** Asserts that the ids from 0 are there once, from one run, in each way to read them. */
  static void assertWhole(Dataset<Row> rows, int count) {
    List<Row> all = rows.collectAsList();
    assertThat(all.stream().map(row -> row.getInt(0)).sorted())
        .isEqualTo(IntStream.range(0, count).boxed().toList());
    assertThat(all.stream().map(row -> row.getLong(1)).distinct()).hasSize(1);
    assertThat(rows.first()).isEqualTo(all.get(0));
    rows.show(1);
    assertThat(rows.coalesce(1).collectAsList()).containsExactlyInAnyOrderElementsOf(all);
    assertThat(rows.union(rows).collectAsList())
        .isEqualTo(Stream.concat(all.stream(), all.stream()).toList());
  }

  /** Counts the RDD blocks on all executors. */
  static int storedBlocks() {
    return Stream.of(SparkEnv.get().blockManager().master().getStorageStatus())
        .mapToInt(status -> status.rddBlocks().size())
        .sum();
  }
}
