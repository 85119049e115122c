package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import java.util.ArrayList;
import java.util.Optional;

/** A random forest, or one decision tree. */
public record Forest(TreeSettings settings, long mostEntries)
    implements Algorithm<ArrayList<GrownTree>> {
  /**
   * MLlib grows all trees at once, which takes 9 bytes here for each row of each tree. Above this
   * many of those, the forest is grown in parts, each as MLlib would grow it with a seed of its
   * own. The parts depend on no rank's memory, so neither does the forest.
   */
  public static final long MOST_ENTRIES = 1L << 28;

  @Override
  public Footprint footprint(RowStats stats) {
    return settings.footprint(stats);
  }

  @Override
  public Optional<ArrayList<GrownTree>> fit(FitContext context) {
    context.checkClasses(settings.classes());
    RowNumbers numbers = new RowNumbers(context, false);
    int atOnce =
        (int) Math.max(1, Math.min(settings.trees(), mostEntries / numbers.trainingRows()));
    Checkpoints checkpoints = new Checkpoints(context.comm(), settings.checkpoints());
    Checkpoints.State saved = checkpoints.resume();
    ArrayList<GrownTree> trees = saved.trees();
    try (Grower grower = new Grower(context, settings, numbers, saved, atOnce, false)) {
      double centre = settings.classes() > 0 ? 0 : Grower.centre(context.stats());
      double spread = settings.classes() > 0 ? 1 : grower.spread(centre);
      while (trees.size() < settings.trees()) {
        // A partition's number is added to the seed, so the parts' seeds are far apart.
        long seed = settings.seed() + ((long) trees.size() << Integer.SIZE);
        trees.addAll(
            grower.grow(Math.min(atOnce, settings.trees() - trees.size()), seed, centre, spread));
        context.progress().reached(trees.size(), settings.trees(), Double.NaN);
        if (trees.size() < settings.trees()) {
          checkpoints.offer(
              new Checkpoints.State(trees, trees.size(), 0, grower.binning().thresholds()));
        }
      }
    }
    return Optional.of(trees);
  }
}
