package dev.lockstep.internal.ml.tree.grow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Shard;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.tree.cpu.CpuTreeOps;
import dev.lockstep.internal.ml.tree.gpu.GpuTreeOps;
import dev.lockstep.internal.ml.tree.ops.BinnedRows;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.Slot;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import dev.lockstep.internal.ml.tree.ops.TreeOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Bins a rank's rows, and grows trees on their targets. Its methods are collective. */
final class Grower implements AutoCloseable {
  private static final List<Slot> TOTAL = List.of(new Slot(Slot.Kind.TOTAL, -1, 1, 0));

  /** The heap that a growing node takes beside its lanes and slots. */
  private static final int NODE_BYTES = 400;

  private static final int SLOT_BYTES = 40;

  /** A finished tree, and its copies while it is sent to the driver. */
  private static final int COPIES_OF_RESULT = 4;

  private final FitContext context;
  private final TreeSettings settings;
  private final RowNumbers numbers;
  private final Features features;
  private final BinnedRows rows;
  private final TreeOps ops;
  private final NodeSearch search;
  private final Bagging bagging;
  private final double largestWeight;
  private Bagging.@Nullable Draw draw;
  private DeviceView entries;
  private double reservedForNodes;
  private long resultBytes;

  /** {@code mostTrees} is how many it will be asked to grow at once. */
  Grower(
      FitContext context,
      TreeSettings settings,
      RowNumbers numbers,
      Checkpoints.State saved,
      int mostTrees,
      boolean boosted) {
    this.context = context;
    this.settings = settings;
    this.numbers = numbers;
    this.features = new Features(context, numbers, settings, saved.thresholds());
    this.resultBytes = saved.trees().stream().mapToLong(GrownTree::bytes).sum();
    Shard shard = context.tiles().shard();
    Device device = context.comm().device();
    this.rows =
        BinnedRows.allocate(
            shard, numbers.count(), features.binning(), settings.weighted(), boosted);
    this.entries = shard.allocate(ElementType.INT32, 0);
    this.bagging = new Bagging(context, numbers, settings, mostTrees);
    this.ops =
        device.backend().equals("cpu")
            ? new CpuTreeOps(rows, context.workers())
            : new GpuTreeOps(device, rows);
    int[] wrong = {ops.bin(context.tiles(), features.binning())};
    context.comm().allReduce(wrong, ReduceOp.MIN);
    if (wrong[0] != Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "The metadata gives feature %d the categories 0 to %d, but a row has a value outside them. Index that column again."
              .formatted(wrong[0], features.binning().arities()[wrong[0]] - 1));
    }
    this.largestWeight = settings.weighted() ? largest(rows.weights(), 0) : 1;
    this.search = new NodeSearch(context, ops, features.binning());
  }

  TreeOps ops() {
    return ops;
  }

  Binning binning() {
    return features.binning();
  }

  /** Returns how far any rank's targets are from a centre. */
  double spread(double centre) {
    return largest(rows.targets(), centre);
  }

  /**
   * Grows some trees as MLlib grows a forest.
   *
   * @param centre of a regression's targets, none of which is further from it than {@code spread}
   */
  List<GrownTree> grow(int trees, long seed, double centre, double spread) {
    // Even with replacement, a tree does not draw twice as many rows as there are.
    double terms = 2.0 * (double) numbers.trainingRows() + 1000;
    if (!Double.isFinite(terms * largestWeight * spread * spread)) {
      throw new IllegalArgumentException(
          "The squares of the labels overflow a double. Scale them down.");
    }
    SplitRules rules =
        new SplitRules(
            settings.lanes(),
            new Scales(
                centre,
                settings.weighted() ? Scales.fitting(terms, largestWeight) : 1,
                Scales.fitting(terms, largestWeight * spread),
                Scales.fitting(terms, largestWeight * spread * spread)),
            settings.entropy(),
            settings.minRows(),
            settings.minWeightFraction() * context.stats().weight(),
            settings.minGain());
    List<GrowingNode> roots = roots(trees, seed, rules);
    NodeStack stack = new NodeStack(features, settings, seed);
    roots.forEach(stack::push);
    double heap = 0;
    while (!stack.isEmpty()) {
      List<GrowingNode> group = stack.nextGroup();
      int slots = stack.hasSubsets() ? settings.featuresPerNode(context.features()) : 0;
      heap +=
          group.size()
              * (2 * (NODE_BYTES + 2.0 * Long.BYTES * rules.lanes().count())
                  + (double) SLOT_BYTES * slots);
      if (heap > reservedForNodes) {
        context.memory().reserveHeap(heap - reservedForNodes);
        reservedForNodes = heap;
      }
      search.search(group, entries, rules, !stack.hasSubsets());
      for (GrowingNode node : group) {
        Choice choice = requireNonNull(node.choice);
        if (choice.gain() > 0 && node.depth < settings.maxDepth() && !node.isPure(rules)) {
          node.split(choice);
        }
        for (GrowingNode child : node.children) {
          if (child.depth < settings.maxDepth() && !child.isPure(rules)) {
            stack.push(child);
          }
        }
      }
    }
    GrownTree[] grown = new GrownTree[trees];
    context
        .workers()
        .forEach(trees, tree -> grown[tree] = GrownTree.of(roots.get(tree), features, rules));
    long bytes = Stream.of(grown).mapToLong(GrownTree::bytes).sum();
    resultBytes += bytes;
    context.memory().checkResult((double) resultBytes);
    context
        .memory()
        .reserveHeap((double) bytes * (context.comm().rank() == 0 ? COPIES_OF_RESULT : 1));
    return List.of(grown);
  }

  /** Draws each tree's rows. A root gets its totals as the left child of a split that takes all. */
  private List<GrowingNode> roots(int trees, long seed, SplitRules rules) {
    if (draw == null || bagging.isRandom() || draw.sizes().length != trees) {
      draw = bagging.draw(trees, seed);
    }
    long[] sizes = draw.sizes();
    long[] starts = new long[trees];
    Arrays.setAll(starts, tree -> tree == 0 ? 0 : starts[tree - 1] + sizes[tree - 1]);
    long all = Arrays.stream(sizes).sum();
    if (entries.count() < 2 * all) {
      // Later draws differ a little, and should fit too.
      long spare = bagging.isRandom() ? 8 * (long) Math.sqrt((double) all) + 64 : 0;
      entries = context.tiles().shard().allocate(ElementType.INT32, 2 * (all + spare));
    }
    ops.list(draw.counts(), starts, entries);
    List<GrowingNode> above = new ArrayList<>();
    for (int tree = 0; tree < trees; tree++) {
      above.add(
          new GrowingNode(
              tree,
              -1,
              starts[tree],
              all + starts[tree],
              sizes[tree],
              new long[rules.lanes().count()],
              new long[Scales.MOMENTS]));
      above.get(tree).slots = TOTAL;
    }
    search.search(above, entries, rules, false);
    return above.stream().map(node -> node.left(requireNonNull(node.choice))).toList();
  }

  private double largest(DeviceView values, double centre) {
    double[] largest = {ops.largest(values, centre)};
    if (context.comm().size() > 1) {
      context.comm().allReduce(largest, ReduceOp.MAX);
    }
    return largest[0];
  }

  /**
   * Returns a number near the labels' mean, with so few bits that whole labels less it are exact.
   */
  static double centre(RowStats stats) {
    double deviation = Math.sqrt(stats.labelSpread() / stats.weight());
    double grid = Math.scalb(1.0, Math.getExponent(deviation));
    return deviation > 0 && Double.isFinite(grid)
        ? Math.rint(stats.labelMean() / grid) * grid
        : stats.labelMean();
  }

  @Override
  public void close() {
    try (ops) {
      search.close();
    }
  }
}
