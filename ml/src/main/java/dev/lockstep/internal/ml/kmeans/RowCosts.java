package dev.lockstep.internal.ml.kmeans;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.util.HostMemory;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.Units;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A cost and a centre for each of a rank's rows, in host memory off the heap. The heap is too small
 * for them, and the rows may have filled the device. Not thread safe.
 */
final class RowCosts implements AutoCloseable {
  private static final int ROW_BYTES = Double.BYTES + Integer.BYTES;

  /** A ByteBuffer covers at most 2 GiB, so a cursor takes the rows in parts. */
  private static final int ROWS_PER_BUFFER = 1 << 16;

  private final long rows;
  private final long address;

  /** The contents are undefined until they are set. */
  RowCosts(long rows) {
    long bytes = Math.max(1, rows) * ROW_BYTES;
    List<HostMemory> limits = HostMemory.limits();
    long available = limits.stream().mapToLong(HostMemory::available).min().orElse(0);
    this.rows = rows;
    this.address =
        limits.stream().allMatch(memory -> memory.hasRoomFor(bytes)) ? OffHeap.allocate(bytes) : 0;
    if (address == 0) {
      throw new OutOfDeviceMemoryException(
          "The start of k-means needs %s of host memory for a rank's %d rows, but its host has only %s left. Add executors, or free memory there."
              .formatted(Units.size(bytes), rows, Units.size(available)));
    }
  }

  /** Returns a cursor that is before the first row. */
  Cursor cursor() {
    return new Cursor();
  }

  @Override
  public void close() {
    OffHeap.free(address);
  }

  /** A place in the rows, which only moves forward. */
  final class Cursor {
    private final OffHeap.BufferView view = new OffHeap.BufferView();
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long passed;
    private int at = -ROW_BYTES;

    void next() {
      at += ROW_BYTES;
      if (at == buffer.limit()) {
        int count = (int) Math.min(ROWS_PER_BUFFER, rows - passed);
        buffer = view.over(address + passed * ROW_BYTES, count * ROW_BYTES);
        passed += count;
        at = 0;
      }
    }

    double cost() {
      return buffer.getDouble(at);
    }

    int centre() {
      return buffer.getInt(at + Double.BYTES);
    }

    void set(double cost, int centre) {
      buffer.putDouble(at, cost).putInt(at + Double.BYTES, centre);
    }
  }
}
