package dev.lockstep.internal.ml.kmeans;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.barrier.CurrentRank;
import dev.lockstep.internal.spark.shim.mllib.Sizes;
import java.util.Objects;
import org.apache.spark.unsafe.Platform;

/**
 * A cost and a centre for each of a rank's rows, in host memory off the heap. The heap is too small
 * for them, and the rows may have filled the device. Not thread safe.
 */
final class RowCosts implements AutoCloseable {
  private static final int ROW_BYTES = Double.BYTES + Integer.BYTES;

  private final long rows;
  private final long address;

  /** The contents are undefined until they are set. */
  RowCosts(long rows) {
    long bytes = Math.max(1, rows) * ROW_BYTES;
    long available = CurrentRank.freeHostBytes();
    this.rows = rows;
    this.address = bytes <= available ? allocate(bytes) : 0;
    if (address == 0) {
      throw new OutOfDeviceMemoryException(
          "The start of k-means needs %s of host memory for a rank's %d rows, but its host has only %s left. Add executors, or free memory there."
              .formatted(Sizes.format(bytes), rows, Sizes.format(Math.max(0, available))));
    }
  }

  /** Returns a cursor that is before the first row. */
  Cursor cursor() {
    return new Cursor();
  }

  @Override
  public void close() {
    Platform.freeMemory(address);
  }

  /** Returns 0 if the system refuses. Spark would end the executor over the error. */
  private static long allocate(long bytes) {
    try {
      return Platform.allocateMemory(bytes);
    } catch (OutOfMemoryError refused) {
      return 0;
    }
  }

  /** A place in the rows, which only moves forward. */
  final class Cursor {
    private long passed;
    private long at;

    void next() {
      at = address + Objects.checkIndex(passed++, rows) * ROW_BYTES;
    }

    double cost() {
      return Platform.getDouble(null, at);
    }

    int centre() {
      return Platform.getInt(null, at + Double.BYTES);
    }

    void set(double cost, int centre) {
      Platform.putDouble(null, at, cost);
      Platform.putInt(null, at + Double.BYTES, centre);
    }
  }
}
