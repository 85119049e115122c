package dev.lockstep.internal.ml;

import dev.lockstep.BlockSink;
import dev.lockstep.internal.arithmetic.TileWriter;
import dev.lockstep.internal.learn.Tally;
import dev.lockstep.internal.spark.resident.PartitionLoader;
import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Checks one partition's internal rows and writes them as tiles, without making a vector. */
final class RowReader {
  /** Each class costs a coefficient for each feature, so more than this is a mistake. */
  private static final int MAX_CLASSES = 1 << 20;

  // The fields of a vector, and the type of a sparse one.
  private static final int TYPE = 0;
  private static final int SIZE = 1;
  private static final int INDICES = 2;
  private static final int VALUES = 3;
  private static final int FIELDS = 4;
  private static final byte SPARSE = 0;

  private static final BLAS VECTORS = JavaBLAS.getInstance();

  private final Columns columns;
  private final DataType type;
  private final long tileBytes;
  private final BlockSink sink;
  private final Tally tally = new Tally();
  private final int weightField;
  private double[] classWeights = new double[0];
  private @Nullable TileWriter writer;

  /** {@code type} is that of the features. */
  record Loader(Columns columns, DataType type, long tileBytes)
      implements PartitionLoader<InternalRow, Tally> {
    @Override
    public Tally load(Iterator<InternalRow> rows, BlockSink sink) {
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
    if (row.isNullAt(0)) {
      throw notFinite(columns.features(), "null");
    }
    InternalRow vector = type instanceof ArrayType ? null : row.getStruct(0, FIELDS);
    ArrayData values = vector == null ? row.getArray(0) : vector.getArray(VALUES);
    boolean sparse = vector != null && vector.getByte(TYPE) == SPARSE;
    int entries = values.numElements();
    int length = vector != null && sparse ? vector.getInt(SIZE) : entries;
    TileWriter out = writerFor(length);
    int at = sparse ? out.reserveSparse(entries) : out.reserveDense();
    if (vector != null && sparse) {
      copyIndices(vector.getArray(INDICES), entries, length, out.columns(), at);
    }
    copyValues(values, out.values(), at);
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
    tally.addRow(length, squares == 0, label, weight);
  }

  private Tally finish() {
    if (writer != null) {
      writer.flush();
      tally.setSizes(writer.sizes());
      tally.setClassWeights(classWeights);
    }
    return tally;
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
    } else if (length != tally.features()) {
      throw differentLengths(columns, tally.features(), length);
    }
    return writer;
  }

  static BadRowException differentLengths(Columns columns, int one, int other) {
    return new BadRowException(
        "Column '%s' has vectors of the lengths %d and %d. All must have the same length."
            .formatted(columns.features(), one, other));
  }

  private void copyValues(ArrayData source, double[] target, int at) {
    int count = source.numElements();

    if (type instanceof ArrayType array && array.elementType().equals(DataTypes.FloatType)) {
      for (int i = 0; i < count; i++) {
        target[at + i] = source.getFloat(i);
      }
    } else if (source instanceof UnsafeArrayData unsafe) {
      Platform.copyMemory(
          unsafe.getBaseObject(),
          unsafe.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes((long) count),
          target,
          Platform.DOUBLE_ARRAY_OFFSET + (long) Double.BYTES * at,
          (long) Double.BYTES * count);
    } else {
      System.arraycopy(source.toDoubleArray(), 0, target, at, count);
    }
  }

  /**
   * Spark checks these only when it makes a vector, and a wrong one would write outside a buffer.
   */
  private void copyIndices(ArrayData source, int entries, int length, int[] target, int at) {
    String fix = "A sparse vector needs one index for each value, ascending and below its length.";
    if (source.numElements() != entries) {
      throw bad(
          columns.features(), source.numElements() + " indices for " + entries + " values", fix);
    }
    for (int i = 0, last = -1; i < entries; last = target[at + i++]) {
      target[at + i] = source.getInt(i);
      if (target[at + i] <= last || target[at + i] >= length) {
        throw bad(columns.features(), "the index " + target[at + i], fix);
      }
    }
  }

  private double number(InternalRow row, int field, String column) {
    if (row.isNullAt(field) || !Double.isFinite(row.getDouble(field))) {
      throw notFinite(column, row.isNullAt(field) ? "null" : Double.toString(row.getDouble(field)));
    }
    return row.getDouble(field);
  }

  private BadRowException notFinite(String column, String value) {
    return bad(column, value, "A fit needs finite numbers. Drop such rows, or fill them in.");
  }

  private BadRowException bad(String column, String what, String fix) {
    return new BadRowException(
        "Column '%s' has %s, in row %d of partition %d. %s"
            .formatted(column, what, tally.rows(), TaskContext.getPartitionId(), fix));
  }
}
