package dev.lockstep.internal.arithmetic;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Neighbouring tiles of one form, and the table on the device by which kernels find their rows. */
record Span(List<Tile> tiles, DeviceBuffer table, long rows, boolean sparse) {
  /** Some of a span's rows. */
  record Window(Span span, long from, int rows) {
    /** Returns the arguments that a kernel over a window starts with, and then the rest. */
    Object[] with(int features, Object... rest) {
      Object[] first = {span.table, span.tiles.size(), from, rows, features};
      Object[] all = Arrays.copyOf(first, first.length + rest.length);
      System.arraycopy(rest, 0, all, first.length, rest.length);
      return all;
    }
  }

  /** The caller closes the tables. */
  static List<Span> of(List<Tile> batch, Device device) {
    List<Span> spans = new ArrayList<>();
    for (int from = 0, to = 1; to <= batch.size(); to++) {
      if (to == batch.size() || batch.get(to).isSparse() != batch.get(from).isSparse()) {
        spans.add(over(batch.subList(from, to), device));
        from = to;
      }
    }
    return spans;
  }

  /** Cuts it into windows of about one size. */
  void forEachWindow(long mostRows, Consumer<Window> action) {
    long windows = (rows - 1) / Math.max(1, Math.min(mostRows, Integer.MAX_VALUE)) + 1;
    long size = (rows - 1) / windows + 1;
    for (long from = 0; from < rows; from += size) {
      action.accept(new Window(this, from, (int) Math.min(size, rows - from)));
    }
  }

  private static Span over(List<Tile> tiles, Device device) {
    LongBuffer table = LongBuffer.allocate(6 * tiles.size());
    long rows = 0;
    for (Tile tile : tiles) {
      table.put(rows).put(tile.values()).put(tile.labels()).put(tile.weights());
      table.put(tile.columns()).put(tile.starts());
      rows += tile.rows();
    }
    return new Span(tiles, device.upload(table.array()), rows, tiles.get(0).isSparse());
  }
}
