package dev.lockstep.internal.spark.shim.sql;

import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.encoders.ExpressionEncoder;
import org.apache.spark.sql.catalyst.encoders.ExpressionEncoder$;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;

/**
 * A buffer of rows in Catalyst's binary form, each after its length. It takes what {@code
 * createDataFrame} takes. Not thread safe.
 */
public final class EncodedRows {
  private final ExpressionEncoder.Serializer<Row> serializer;
  private byte[] bytes = new byte[0];
  private int size;

  public EncodedRows(StructType schema) {
    this.serializer = ExpressionEncoder$.MODULE$.apply(schema, true).createSerializer();
  }

  /** Reads what {@link #take} returned. Each row is valid until the next is read. */
  public static Iterator<InternalRow> decode(byte[] bytes, int fields) {
    UnsafeRow row = new UnsafeRow(fields);
    return new Iterator<>() {
      private int next;

      @Override
      public boolean hasNext() {
        return next < bytes.length;
      }

      @Override
      public InternalRow next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        long at = (long) Platform.BYTE_ARRAY_OFFSET + next;
        int length = (int) Platform.getLong(bytes, at);
        row.pointTo(bytes, at + Long.BYTES, length);
        next += Long.BYTES + length;
        return row;
      }
    };
  }

  /** Throws Spark's own exception if a value does not fit its field. */
  public void add(Row row) {
    UnsafeRow encoded = (UnsafeRow) serializer.apply(row);
    // The length is a long, so that the rows stay aligned.
    int end = Math.addExact(size + Long.BYTES, encoded.getSizeInBytes());
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, 2 * bytes.length));
    }
    long at = (long) Platform.BYTE_ARRAY_OFFSET + size;
    Platform.putLong(bytes, at, encoded.getSizeInBytes());
    encoded.writeToMemory(bytes, at + Long.BYTES);
    size = end;
  }

  /** Returns the bytes that it holds. */
  public int size() {
    return size;
  }

  /** Returns the rows so far, and forgets them. */
  public byte[] take() {
    byte[] taken = Arrays.copyOf(bytes, size);
    size = 0;
    return taken;
  }
}
