package dev.lockstep.internal.ml.load;

import dev.lockstep.BlockSink;
import dev.lockstep.barrier.SummarizingLoader;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.data.TileWriter;
import dev.lockstep.internal.spark.shim.mllib.InternalRows;
import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** The loader of one partition. It checks each row, and writes the rows as tiles. */
final class RowReader {
  /** Each class costs a coefficient for each feature, so more than this is a mistake. */
  private static final int MAX_CLASSES = 1 << 20;

  private static final BLAS VECTORS = JavaBLAS.getInstance();

  private final Columns columns;
  private final DataType type;
  private final long tileBytes;
  private final BlockSink sink;
  private final RowStats stats = new RowStats();
  private final int weightField;
  private double[] classWeights = new double[0];
  private @Nullable TileWriter writer;

  /** {@code type} is that of the features. */
  record Loader(Columns columns, DataType type, long tileBytes)
      implements SummarizingLoader<InternalRow, RowStats> {
    @Override
    public RowStats load(Iterator<InternalRow> rows, BlockSink sink) {
      RowReader reader = new RowReader(this, sink);
      rows.forEachRemaining(reader::read);
      return reader.finish();
    }
  }

  private RowReader(Loader loader, BlockSink sink) {
    this.columns = loader.columns;
    this.type = loader.type;
    this.tileBytes = loader.tileBytes;
    this.sink = sink;
    this.weightField = columns.label().isEmpty() ? 1 : 2;
  }

  private void read(InternalRow row) {
    double label = columns.label().isEmpty() ? 0 : number(row, 1, columns.label());
    double weight = columns.weight().isEmpty() ? 1 : number(row, weightField, columns.weight());
    if (weight < 0) {
      throw bad(columns.weight(), "the weight " + weight, "A weight must not be negative.");
    }
    if (columns.classes()) {
      if (label < 0 || label >= MAX_CLASSES || label != Math.rint(label)) {
        throw bad(
            columns.label(),
            "the label " + label,
            "A class must be a whole number from 0 to %d. StringIndexer makes those."
                .formatted(MAX_CLASSES - 1));
      }
      if (label >= classWeights.length) {
        classWeights = Arrays.copyOf(classWeights, Math.min(MAX_CLASSES, 2 * (int) label + 2));
      }
      classWeights[(int) label] += weight;
    }
    if (InternalRows.isNull(row, 0)) {
      throw notFinite(columns.features(), "null");
    }
    InternalRows.Features features = InternalRows.features(row, type);
    boolean sparse = features.isSparse();
    int entries = features.valueCount();
    int length = features.length();
    TileWriter out = writerFor(length);
    int at = sparse ? out.reserveSparse(entries) : out.reserveDense();
    if (sparse) {
      copyIndices(features, out.columns(), at);
    }
    features.copyValues(out.values(), at);
    // One fast pass shows both a value that is not finite, and a row of zeros.
    double squares =
        entries == 0 ? 0 : VECTORS.ddot(entries, out.values(), at, 1, out.values(), at, 1);
    for (int i = 0; !Double.isFinite(squares) && i < entries; i++) {
      if (!Double.isFinite(out.values()[at + i])) {
        throw notFinite(
            columns.features(),
            out.values()[at + i] + " at index " + (sparse ? out.columns()[at + i] : i));
      }
    }
    out.endRow(label, weight);
    stats.addRow(length, squares == 0, label, weight);
  }

  private RowStats finish() {
    if (writer != null) {
      writer.flush();
      stats.setSizes(writer.sizes());
      stats.setClassWeights(classWeights);
    }
    return stats;
  }

  private TileWriter writerFor(int length) {
    if (length <= 0) {
      throw bad(
          columns.features(), "a vector of length " + length, "A fit needs at least one feature.");
    }
    if (writer == null) {
      writer =
          new TileWriter(
              sink, length, tileBytes, !columns.label().isEmpty(), !columns.weight().isEmpty());
    } else if (length != stats.features()) {
      throw new BadRowException(columns.differentLengths(stats.features(), length));
    }
    return writer;
  }

  /**
   * Spark checks these only when it makes a vector, and a wrong one would write outside a buffer.
   */
  private void copyIndices(InternalRows.Features source, int[] target, int at) {
    int entries = source.valueCount();
    int length = source.length();
    String fix = "A sparse vector needs one index for each value, ascending and below its length.";
    if (source.indexCount() != entries) {
      throw bad(
          columns.features(), source.indexCount() + " indices for " + entries + " values", fix);
    }
    for (int i = 0, last = -1; i < entries; last = target[at + i++]) {
      target[at + i] = source.index(i);
      if (target[at + i] <= last || target[at + i] >= length) {
        throw bad(columns.features(), "the index " + target[at + i], fix);
      }
    }
  }

  private double number(InternalRow row, int field, String column) {
    if (InternalRows.isNull(row, field)) {
      throw notFinite(column, "null");
    }
    double value = InternalRows.number(row, field);
    if (!Double.isFinite(value)) {
      throw notFinite(column, Double.toString(value));
    }
    return value;
  }

  private BadRowException notFinite(String column, String value) {
    return bad(column, value, "A fit needs finite numbers. Drop such rows, or fill them in.");
  }

  private BadRowException bad(String column, String what, String fix) {
    return new BadRowException(
        "Column '%s' has %s, in row %d of partition %d. %s"
            .formatted(column, what, stats.rows(), TaskContext.getPartitionId(), fix));
  }
}
