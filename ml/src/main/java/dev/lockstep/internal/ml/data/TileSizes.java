package dev.lockstep.internal.ml.data;

import java.io.Serializable;

/**
 * The sizes of some tiles, in bytes. All but {@code stored} count values as doubles, which they are
 * on the heap.
 *
 * @param stored on the devices
 * @param largestRow without its label and weight
 * @param sparse whether any of them holds compressed rows
 */
public record TileSizes(long stored, long total, long largestTile, long largestRow, boolean sparse)
    implements Serializable {
  public static final TileSizes NONE = new TileSizes(0, 0, 0, 0, false);

  public TileSizes and(TileSizes other) {
    return new TileSizes(
        stored + other.stored,
        total + other.total,
        Math.max(largestTile, other.largestTile),
        Math.max(largestRow, other.largestRow),
        sparse || other.sparse);
  }
}
