package dev.lockstep.internal.spark.shim.mllib.input;

import java.util.Arrays;
import java.util.function.ObjIntConsumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.unsafe.Platform;

/**
 * Writes vectors in Catalyst's format, each over the one before, so that a row allocates no array.
 * Each writer gets an array and the place in it for its first element. Not thread safe.
 */
public final class VectorCell {
  private final Object[] fields = new Object[StoredVector.FIELDS];
  private final InternalRow struct = new GenericInternalRow(fields);
  private final UnsafeArrayData valueArray = new UnsafeArrayData();
  private final UnsafeArrayData indexArray = new UnsafeArrayData();
  private double[] values = {};
  private int[] indices = {};

  public InternalRow dense(int length, ObjIntConsumer<double[]> valueWriter) {
    fields[StoredVector.TYPE] = StoredVector.DENSE;
    fields[StoredVector.SIZE] = null;
    fields[StoredVector.INDICES] = null;
    writeValues(length, valueWriter);
    return struct;
  }

  public InternalRow sparse(
      int length,
      int entries,
      ObjIntConsumer<int[]> indexWriter,
      ObjIntConsumer<double[]> valueWriter) {
    fields[StoredVector.TYPE] = StoredVector.SPARSE;
    fields[StoredVector.SIZE] = length;
    writeIndices(entries, indexWriter);
    writeValues(entries, valueWriter);
    return struct;
  }

  private void writeValues(int count, ObjIntConsumer<double[]> writer) {
    int header = headerBytes(count) / Double.BYTES;
    if (values.length < header + count) {
      values = new double[header + count];
    }
    Arrays.fill(values, 0, header, 0);
    writer.accept(values, header);
    Platform.putLong(values, Platform.DOUBLE_ARRAY_OFFSET, count);
    valueArray.pointTo(
        values, Platform.DOUBLE_ARRAY_OFFSET, Math.multiplyExact(Double.BYTES, header + count));
    fields[StoredVector.VALUES] = valueArray;
  }

  /** The array is padded with a zero to whole words, since Spark compares rows by their bytes. */
  private void writeIndices(int count, ObjIntConsumer<int[]> writer) {
    int header = headerBytes(count) / Integer.BYTES;
    int size = header + count + count % 2;
    if (indices.length < size) {
      indices = new int[size];
    }
    Arrays.fill(indices, 0, header, 0);
    indices[size - 1] = 0;
    writer.accept(indices, header);
    Platform.putLong(indices, Platform.INT_ARRAY_OFFSET, count);
    indexArray.pointTo(indices, Platform.INT_ARRAY_OFFSET, Math.multiplyExact(Integer.BYTES, size));
    fields[StoredVector.INDICES] = indexArray;
  }

  private static int headerBytes(int count) {
    return UnsafeArrayData.calculateHeaderPortionInBytes(count);
  }
}
