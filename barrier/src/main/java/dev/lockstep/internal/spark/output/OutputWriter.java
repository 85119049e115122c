package dev.lockstep.internal.spark.output;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorShim;
import dev.lockstep.internal.spark.shim.sql.EncodedRows;
import dev.lockstep.internal.spark.storage.PartitionStore;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The part of {@code toDataset} that a rank runs: it checks its rows, and stores them. */
public record OutputWriter(StructType schema, PartitionStore store, Options options)
    implements Serializable {
  /** Small enough to hold on the heap, and to give all cores a share of a large result. */
  private static final int PARTITION_BYTES = 15 << 20;

  private static final int SHOWN_CHARS = 100;

  /**
   * A partition that a rank has stored.
   *
   * @param number under which the store has it
   * @param location of the rank's executor, in Spark's spelling
   */
  record Written(int number, String location) implements Serializable {}

  /** Returns the rank's result, for {@link #results}. */
  public byte[] write(Communicator comm, @Nullable Iterator<Row> rows) {
    requireNonNull(rows, "The function returned null, not an iterator.");
    SparkEnv env = SparkEnv.get();
    String location = ExecutorShim.location(TaskShim.host(env), env.executorId());
    WaitPolicy policy =
        WaitPolicy.of(
            "Rank " + comm.rank(), options, Setting.TIMEOUT, TaskShim.killCheck(TaskContext.get()));
    EncodedRows encoder = new EncodedRows(schema);
    ArrayList<Written> written = new ArrayList<>();
    boolean more = rows.hasNext();
    for (long index = 0; more; index++) {
      add(encoder, rows.next(), index);
      more = rows.hasNext();
      if (!more || encoder.size() >= PARTITION_BYTES) {
        int number = written.size() * comm.size() + comm.rank();
        policy.check().run();
        store.write(number, encoder.take(), policy.start("its rows to be stored"));
        written.add(new Written(number, location));
      }
    }
    return JavaSerde.of(written);
  }

  /** Returns the partitions of all ranks, in the order of their rows. */
  static List<Written> results(List<byte[]> byRank) {
    return byRank.stream()
        .flatMap(own -> JavaSerde.<ArrayList<Written>>read(own).stream())
        .toList();
  }

  private void add(EncodedRows encoder, @Nullable Row row, long index) {
    if (row == null) {
      throw new IllegalArgumentException(
          "Row %d is null, but the schema is %s. Return a Row, whose values may be null."
              .formatted(index, schema.catalogString()));
    }
    if (row.length() != schema.fields().length) {
      throw new IllegalArgumentException(
          "Row %d has %d value(s), but the schema has %d field(s): %s. Return one value for each."
              .formatted(index, row.length(), schema.fields().length, schema.catalogString()));
    }
    try {
      encoder.add(row);
    } catch (RuntimeException e) {
      throw explain(row, index, e);
    }
  }

  /** Spark names the field only inside a long expression, so each is tried on its own. */
  private RuntimeException explain(Row row, long index, RuntimeException failure) {
    for (int i = 0; i < row.length(); i++) {
      StructField field = schema.fields()[i];
      Object value = row.get(i);
      try {
        new EncodedRows(new StructType().add(field)).add(RowFactory.create(new Object[] {value}));
      } catch (RuntimeException e) {
        return new IllegalArgumentException(
            "Row %d has %s in the field '%s', whose type is %s%s. Change the value or the schema."
                .formatted(
                    index,
                    describe(value),
                    field.name(),
                    field.dataType().catalogString(),
                    field.nullable() ? "" : " not null"),
            e);
      }
    }
    return failure;
  }

  private static String describe(@Nullable Object value) {
    if (value == null) {
      return "null";
    }
    // The wrapper lets one call print any kind of array.
    String wrapped = Arrays.deepToString(new Object[] {value});
    String text = wrapped.substring(1, wrapped.length() - 1);
    return "the %s %s"
        .formatted(
            value.getClass().getSimpleName(),
            text.length() > SHOWN_CHARS ? text.substring(0, SHOWN_CHARS) + "..." : text);
  }
}
