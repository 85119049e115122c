package dev.lockstep.internal.ml.tree.gpu;

import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.Slot;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import java.nio.LongBuffer;
import java.util.List;
import java.util.stream.DoubleStream;

/**
 * A {@link NodeBatch} as the structs of {@code trees.cu}, in one array for one upload.
 *
 * @param words a {@code Batch}, and then the nodes, their totals and slots, and the chunks
 * @param slots the most that a node has
 * @param mostBins of any slot
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record BatchTable(long[] words, int slots, int mostBins, int countedChunks, int movedChunks) {
  private static final int HEAD_WORDS = 19;
  private static final int NODE_WORDS = 9;
  private static final int SLOT_WORDS = 2;

  /**
   * About what the largest GPUs run at once. Each chunk ends by adding a histogram to the node's.
   */
  private static final int CHUNKS = 528;

  private static final int MIN_CHUNK = 1 << 10;
  private static final int MAX_CHUNK = 1 << 15;

  static BatchTable of(NodeBatch batch) {
    List<NodeBatch.Node> nodes = batch.nodes();
    List<NodeBatch.Chunk> counted = batch.chunks(batch.built(), CHUNKS, MIN_CHUNK, MAX_CHUNK);
    List<NodeBatch.Chunk> moved = batch.chunks(nodes.size(), 2 * CHUNKS, MIN_CHUNK, MAX_CHUNK);
    SplitRules rules = batch.rules();
    int lanes = rules.lanes().count();
    int[] places = new int[nodes.size()];
    int totalsAt = HEAD_WORDS + NODE_WORDS * nodes.size();
    int end = totalsAt + lanes * nodes.size();
    int slots = 1;
    for (int i = 0; i < places.length; i++) {
      List<Slot> own = nodes.get(i).slots();
      // Without subsets of the features, all nodes have the same slots.
      boolean repeats = i > 0 && own.equals(nodes.get(i - 1).slots());
      places[i] = repeats ? places[i - 1] : end;
      end += repeats ? 0 : SLOT_WORDS * own.size();
      slots = Math.max(slots, own.size());
    }
    LongBuffer out = LongBuffer.allocate(end + 2 * (counted.size() + moved.size()));
    out.put(nodes.size()).put(batch.built()).put(slots).put(batch.maskWords());
    out.put(end).put(end + 2L * counted.size());
    out.put(rules.lanes().classes())
        .put(rules.lanes().weighted() ? 1 : 0)
        .put(lanes)
        .put(rules.lanes().wide());
    out.put(rules.entropy() ? 1 : 0).put(rules.minRows());
    Scales scales = rules.scales();
    DoubleStream.of(
            rules.minWeight(),
            rules.minGain(),
            scales.centre(),
            scales.weight(),
            scales.sum(),
            scales.square(),
            Scales.FINE)
        .forEach(value -> out.put(Double.doubleToLongBits(value)));
    for (int i = 0; i < nodes.size(); i++) {
      NodeBatch.Node node = nodes.get(i);
      out.put(node.start()).put(node.target()).put(node.size());
      out.put(places[i]).put(node.slots().size()).put(totalsAt + (long) lanes * i);
      out.put(node.firstBin()).put(node.parentBin()).put(node.siblingBin());
    }
    nodes.forEach(node -> out.put(node.totals()));
    int mostBins = 1;
    for (int i = 0; i < places.length; i++) {
      if (places[i] < out.position()) {
        continue; // It has the slots of the node before.
      }
      for (Slot slot : nodes.get(i).slots()) {
        out.put(pair(code(slot.kind()), slot.column())).put(pair(slot.bins(), slot.firstBin()));
        mostBins = Math.max(mostBins, slot.bins());
      }
    }
    for (List<NodeBatch.Chunk> chunks : List.of(counted, moved)) {
      chunks.forEach(chunk -> out.put(chunk.from()).put(pair(chunk.node(), chunk.rows())));
    }
    return new BatchTable(out.array(), slots, mostBins, counted.size(), moved.size());
  }

  @SuppressWarnings("EnumOrdinal") // The kernels' enums have the same order.
  static int code(Enum<?> constant) {
    return constant.ordinal();
  }

  private static long pair(int first, int second) {
    return Integer.toUnsignedLong(first) | (long) second << Integer.SIZE;
  }
}
