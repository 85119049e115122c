package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.internal.ml.data.Tile;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * An index over neighbouring tiles that are all dense or all sparse, by which one kernel launch
 * finds the rows of all of them.
 *
 * @param entries on the device, a {@code struct Tile} of {@code kernels.cu} for each tile
 */
record TileIndex(List<Tile> tiles, DeviceBuffer entries, long rows, boolean sparse) {
  /** Consecutive rows of an index, for one launch. */
  record Range(TileIndex index, long from, int rows) {
    /** Returns the arguments that a kernel over a range starts with, and then the rest. */
    Object[] with(int features, Object... rest) {
      Object[] first = {index.entries, index.tiles.size(), from, rows, features};
      Object[] all = Arrays.copyOf(first, first.length + rest.length);
      System.arraycopy(rest, 0, all, first.length, rest.length);
      return all;
    }
  }

  /** Returns the indexes of a batch. The caller closes their entries. */
  static List<TileIndex> of(List<Tile> batch, Device device) {
    List<TileIndex> indexes = new ArrayList<>();
    for (int from = 0, to = 1; to <= batch.size(); to++) {
      if (to == batch.size() || batch.get(to).isSparse() != batch.get(from).isSparse()) {
        indexes.add(over(batch.subList(from, to), device));
        from = to;
      }
    }
    return indexes;
  }

  /** Cuts it into ranges of about one size. */
  void forEachRange(long mostRows, Consumer<Range> action) {
    long ranges = (rows - 1) / Math.max(1, Math.min(mostRows, Integer.MAX_VALUE)) + 1;
    long size = (rows - 1) / ranges + 1;
    for (long from = 0; from < rows; from += size) {
      action.accept(new Range(this, from, (int) Math.min(size, rows - from)));
    }
  }

  private static TileIndex over(List<Tile> tiles, Device device) {
    LongBuffer entries = LongBuffer.allocate(7 * tiles.size());
    long rows = 0;
    for (Tile tile : tiles) {
      entries.put(rows).put(tile.values()).put(tile.labels()).put(tile.weights());
      entries.put(tile.columns()).put(tile.starts()).put(tile.floats() ? 1 : 0);
      rows += tile.rows();
    }
    return new TileIndex(tiles, device.upload(entries.array()), rows, tiles.get(0).isSparse());
  }
}
