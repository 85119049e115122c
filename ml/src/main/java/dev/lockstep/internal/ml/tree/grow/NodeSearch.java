package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Lanes;
import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import dev.lockstep.internal.ml.tree.ops.TreeOps;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Finds nodes' best splits over all ranks' rows, and moves the rows. Its methods are collective.
 */
final class NodeSearch implements AutoCloseable {
  private final Communicator comm;
  private final TreeOps ops;
  private final int maskWords;
  private final long workspaceBytes;

  /** Those of the last batch. */
  private DeviceBuffer histograms;

  private long batches;

  NodeSearch(FitContext context, TreeOps ops, Binning binning) {
    this.comm = context.comm();
    this.ops = ops;
    this.maskWords = (Arrays.stream(binning.arities()).max().orElse(0) + Long.SIZE - 1) / Long.SIZE;
    long[] bytes = {context.tiles().shard().workspaceBytes()};
    comm.allReduce(bytes, ReduceOp.MIN);
    this.workspaceBytes = bytes[0];
    this.histograms = comm.device().allocate(ElementType.INT64, 0);
  }

  /**
   * Sets each node's choice.
   *
   * @param subtracts whether all nodes have the same slots
   */
  void search(List<GrowingNode> nodes, DeviceView entries, SplitRules rules, boolean subtracts) {
    long mostBins = workspaceBytes / Long.BYTES / rules.lanes().count();
    for (int from = 0, to = 0; from < nodes.size(); from = to) {
      long bins = 0;
      do {
        bins += NodeBatch.binsOf(nodes.get(to++).slots);
      } while (to < nodes.size() && bins + NodeBatch.binsOf(nodes.get(to).slots) <= mostBins);
      searchBatch(nodes.subList(from, to), entries, rules, subtracts);
    }
  }

  private void searchBatch(
      List<GrowingNode> some, DeviceView entries, SplitRules rules, boolean subtracts) {
    batches++;
    some.forEach(node -> node.batch = batches);
    List<GrowingNode> nodes = new ArrayList<>();
    List<GrowingNode> derived = new ArrayList<>();
    some.forEach(node -> (subtracts && isDerived(node, rules.lanes()) ? derived : nodes).add(node));
    int built = nodes.size();
    nodes.addAll(derived);
    List<NodeBatch.Node> described = new ArrayList<>();
    long bins = 0;
    for (GrowingNode node : nodes) {
      node.firstBin = bins;
      bins += NodeBatch.binsOf(node.slots);
      described.add(
          new NodeBatch.Node(
              node.start,
              node.target,
              node.size,
              node.slots,
              node.totals,
              node.firstBin,
              node.parentBin,
              node.sibling == null ? 0 : node.sibling.firstBin));
    }
    NodeBatch batch = new NodeBatch(described, built, entries, rules, maskWords);
    int lanes = rules.lanes().count();
    List<Choice> choices;
    try (DeviceBuffer parents = histograms) {
      histograms = comm.device().allocate(ElementType.INT64, bins * lanes);
      ops.count(batch, histograms);
      if (comm.size() > 1) {
        Work unused = comm.allReduce(histograms.view(0, batch.bins(built) * lanes), ReduceOp.SUM);
      }
      choices = ops.split(batch, histograms, parents);
    }
    if (comm.size() > 1 && rules.lanes().classes() == 0) {
      sumMoments(choices);
    }
    for (int i = 0; i < nodes.size(); i++) {
      nodes.get(i).choice = choices.get(i);
    }
  }

  /** Only the smaller of two siblings is counted, if their parent's histogram is still there. */
  private boolean isDerived(GrowingNode node, Lanes lanes) {
    GrowingNode sibling = node.sibling;
    if (sibling == null || sibling.batch != batches || node.parentBatch != batches - 1) {
      return false;
    }
    long more = lanes.rows(node.totals) - lanes.rows(sibling.totals);
    return more > 0 || (more == 0 && node.isRight);
  }

  private void sumMoments(List<Choice> choices) {
    LongBuffer all = LongBuffer.allocate(Scales.MOMENTS * choices.size());
    choices.forEach(choice -> all.put(choice.moments()));
    comm.allReduce(all.array(), ReduceOp.SUM);
    all.rewind();
    choices.forEach(choice -> all.get(choice.moments()));
  }

  @Override
  public void close() {
    histograms.close();
  }
}
