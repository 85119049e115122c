package dev.lockstep.internal.ml.tree.ops;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Shard;

/**
 * A rank's rows as trees read them, numbered in the order of its tiles.
 *
 * @param binBytes 1, or 2 if a feature has more than 256 bins
 * @param bins row by row
 * @param weights empty if all are 1. A row that only validates has its sign bit set.
 * @param targets what the next tree is fitted to
 * @param margins the sum of the trees so far; empty unless they are boosted
 */
public record BinnedRows(
    int count,
    int width,
    int binBytes,
    DeviceView bins,
    DeviceView labels,
    DeviceView weights,
    DeviceView targets,
    DeviceView margins) {

  public static BinnedRows allocate(
      Shard shard, int count, Binning binning, boolean weighted, boolean boosted) {
    int binBytes = binning.mostBins() > 256 ? 2 : 1;
    DeviceView bins = shard.allocate(ElementType.INT8, (long) count * binning.width() * binBytes);
    DeviceView labels = shard.allocate(ElementType.FLOAT64, count);
    return new BinnedRows(
        count,
        binning.width(),
        binBytes,
        bins,
        labels,
        shard.allocate(ElementType.FLOAT64, weighted ? count : 0),
        boosted ? shard.allocate(ElementType.FLOAT64, count) : labels,
        shard.allocate(ElementType.FLOAT64, boosted ? count : 0));
  }
}
