package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.ReduceOp;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.tree.ops.BoostingLoss;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.TreeOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Optional;

/**
 * Gradient boosting. The first tree fits the labels and has the weight 1, and each later one fits
 * the negative gradient and has the weight {@code stepSize}.
 *
 * @param validates whether rows are marked to decide when to stop
 */
public record Boosting(
    TreeSettings settings,
    BoostingLoss loss,
    double stepSize,
    boolean validates,
    double validationTol)
    implements Algorithm<ArrayList<GrownTree>> {
  /** The training loss is only for show, so it is found after this many trees. */
  private static final int TREES_PER_REPORT = 10;

  /** Below this error, MLlib's tolerance is no longer relative. */
  private static final double SMALL_ERROR = 0.01;

  @Override
  public Footprint footprint(RowStats stats) {
    return settings.footprint(stats);
  }

  private double weightOf(int tree) {
    return tree == 0 ? 1 : stepSize;
  }

  @Override
  public Optional<ArrayList<GrownTree>> fit(FitContext context) {
    context.checkClasses(2);
    RowNumbers numbers = new RowNumbers(context, validates);
    if (validates && numbers.validationWeight() == 0) {
      throw new IllegalArgumentException(
          "No row of a positive weight is marked for validation. Mark some, or clear"
              + " validationIndicatorCol.");
    }
    Checkpoints checkpoints = new Checkpoints(context.comm(), settings.checkpoints());
    Checkpoints.State saved = checkpoints.resume();
    ArrayList<GrownTree> trees = saved.trees();
    int best = saved.best();
    double lowest = saved.error();
    try (Grower grower = new Grower(context, settings, numbers, saved, 1, true)) {
      grower.ops().addTree(new long[0], loss);
      for (int i = 0; i < trees.size(); i++) {
        grower.ops().addTree(trees.get(i).table(grower.binning(), weightOf(i)), loss);
      }
      for (int i = trees.size(); i < settings.trees(); i++) {
        GrownTree tree = grow(grower, i, context.stats());
        grower.ops().addTree(tree.table(grower.binning(), weightOf(i)), loss);
        trees.add(tree);
        double error = 0;
        if (validates || trees.size() % TREES_PER_REPORT == 0 || trees.size() == settings.trees()) {
          double[] losses = losses(context, grower.ops());
          context
              .progress()
              .reached(trees.size(), settings.trees(), losses[0] / context.stats().weight());
          error = validates ? losses[1] / numbers.validationWeight() : 0;
        }
        if (validates && i > 0 && lowest - error < validationTol * Math.max(error, SMALL_ERROR)) {
          break;
        }
        if (!validates || i == 0 || error < lowest) {
          best = trees.size();
          lowest = error;
        }
        checkpoints.offer(
            new Checkpoints.State(trees, best, lowest, grower.binning().thresholds()));
      }
    }
    return Optional.of(new ArrayList<>(trees.subList(0, best)));
  }

  private GrownTree grow(Grower grower, int number, RowStats stats) {
    double centre = number == 0 && loss != BoostingLoss.LOGISTIC ? Grower.centre(stats) : 0;
    // A known bound saves a wait for the device.
    double spread =
        loss == BoostingLoss.LOGISTIC
            ? 4
            : loss == BoostingLoss.ABSOLUTE && number > 0 ? 1 : grower.spread(centre);
    return grower.grow(1, settings.seed() + number, centre, spread).get(0);
  }

  /**
   * Returns the sums of the rows that train and of those that validate. A first pass finds the
   * scale.
   */
  private double[] losses(FitContext context, TreeOps ops) {
    long[] largest = {ops.losses(loss, 0)[2]};
    context.comm().allReduce(largest, ReduceOp.MAX);
    double scale =
        Scales.fitting((double) context.stats().rows(), Double.longBitsToDouble(largest[0]));
    long[] sums = Arrays.copyOf(ops.losses(loss, scale), 2);
    context.comm().allReduce(sums, ReduceOp.SUM);
    return new double[] {(double) sums[0] / scale, (double) sums[1] / scale};
  }
}
