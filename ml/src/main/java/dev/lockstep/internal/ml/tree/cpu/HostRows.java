package dev.lockstep.internal.ml.tree.cpu;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.tree.ops.BinnedRows;
import org.apache.spark.unsafe.Platform;

/** Reads and writes {@link BinnedRows} where they lie in host memory. Thread safe. */
final class HostRows {
  final int count;
  private final int width;
  private final boolean wide;
  private final long bins;
  private final long labels;
  private final long weights;
  private final long targets;
  private final long margins;

  HostRows(BinnedRows rows) {
    this.count = rows.count();
    this.width = rows.width();
    this.wide = rows.binBytes() == 2;
    this.bins = addressOf(rows.bins());
    this.labels = addressOf(rows.labels());
    this.weights = addressOf(rows.weights());
    this.targets = addressOf(rows.targets());
    this.margins = addressOf(rows.margins());
  }

  /** Returns 0 for an empty view. */
  static long addressOf(DeviceView view) {
    return view.count() == 0 ? 0 : view.address();
  }

  static int intAt(long address, long index) {
    return Platform.getInt(null, address + Integer.BYTES * index);
  }

  static double doubleAt(long address, long index) {
    return Platform.getDouble(null, address + Double.BYTES * index);
  }

  static long longAt(long address, long index) {
    return Platform.getLong(null, address + Long.BYTES * index);
  }

  static void setInt(long address, long index, int value) {
    Platform.putInt(null, address + Integer.BYTES * index, value);
  }

  static void setLong(long address, long index, long value) {
    Platform.putLong(null, address + Long.BYTES * index, value);
  }

  int bin(int row, int column) {
    long at = (long) row * width + column;
    return wide
        ? Short.toUnsignedInt(Platform.getShort(null, bins + 2 * at))
        : Byte.toUnsignedInt(Platform.getByte(null, bins + at));
  }

  void setBin(int row, int column, int bin) {
    long at = (long) row * width + column;
    if (wide) {
      Platform.putShort(null, bins + 2 * at, (short) bin);
    } else {
      Platform.putByte(null, bins + at, (byte) bin);
    }
  }

  double label(int row) {
    return doubleAt(labels, row);
  }

  double weight(int row) {
    return weights == 0 ? 1 : doubleAt(weights, row);
  }

  double target(int row) {
    return doubleAt(targets, row);
  }

  double margin(int row) {
    return doubleAt(margins, row);
  }

  void setLabel(int row, double label, double weight) {
    Platform.putDouble(null, labels + (long) Double.BYTES * row, label);
    if (weights != 0) {
      Platform.putDouble(null, weights + (long) Double.BYTES * row, weight);
    }
  }

  void setMargin(int row, double margin, double target) {
    Platform.putDouble(null, margins + (long) Double.BYTES * row, margin);
    Platform.putDouble(null, targets + (long) Double.BYTES * row, target);
  }
}
