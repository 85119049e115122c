package dev.lockstep.internal.ml.tree.ops;

import dev.lockstep.DeviceView;
import java.util.ArrayList;
import java.util.List;

/**
 * Nodes whose splits are found together.
 *
 * @param built how many of the first nodes get their histogram from their rows. Each other gets its
 *     parent's less its sibling's.
 * @param entries the numbers of rows, in which each node has a range. A row is there once for each
 *     time that it was drawn for a tree.
 * @param maskWords the length of a {@link Choice#mask}; 0 if no feature has categories
 */
public record NodeBatch(
    List<Node> nodes, int built, DeviceView entries, SplitRules rules, int maskWords) {
  /**
   * One node.
   *
   * @param start of its range on this rank
   * @param target where its rows go once they are split, the left ones first
   * @param totals the lanes of its rows on all ranks
   * @param firstBin the place of its histogram among the batch's
   * @param parentBin the same for its parent, in the batch before
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Node(
      long start,
      long target,
      long size,
      List<Slot> slots,
      long[] totals,
      long firstBin,
      long parentBin,
      long siblingBin) {
    public int bins() {
      return binsOf(slots);
    }
  }

  /** Part of a node's range, for one thread or thread block. */
  public record Chunk(int node, long from, int rows) {}

  public static int binsOf(List<Slot> slots) {
    return slots.isEmpty()
        ? 0
        : slots.get(slots.size() - 1).firstBin() + slots.get(slots.size() - 1).bins();
  }

  /** Returns the bins of the first so many nodes. */
  public long bins(int count) {
    return count == 0 ? 0 : nodes.get(count - 1).firstBin + nodes.get(count - 1).bins();
  }

  /** Cuts the first so many nodes' ranges into about {@code wanted} chunks, within these sizes. */
  public List<Chunk> chunks(int count, int wanted, int least, int most) {
    long all = nodes.subList(0, count).stream().mapToLong(Node::size).sum();
    long step = Math.max(least, Math.min(most, all / wanted + 1));
    List<Chunk> chunks = new ArrayList<>();
    for (int node = 0; node < count; node++) {
      long size = nodes.get(node).size;
      for (long from = 0; from < size; from += step) {
        chunks.add(new Chunk(node, from, (int) Math.min(step, size - from)));
      }
    }
    return chunks;
  }
}
