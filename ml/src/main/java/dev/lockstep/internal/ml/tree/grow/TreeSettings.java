package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.tree.ops.Lanes;
import java.io.Serializable;
import java.util.Map;

/**
 * The parameters of MLlib's trees, and what its metadata says of the columns.
 *
 * @param classes 0 if the trees fit reals
 * @param arities the number of categories of each feature that has them
 * @param subsets MLlib's {@code featureSubsetStrategy}, but not {@code auto}
 * @param groupBytes MLlib's {@code maxMemoryInMB}, which decides the order of the nodes
 * @param weighted whether rows have weights, or are marked for validation
 */
public record TreeSettings(
    int trees,
    int classes,
    boolean entropy,
    Map<Integer, Integer> arities,
    int maxDepth,
    int maxBins,
    int minRows,
    double minWeightFraction,
    double minGain,
    String subsets,
    double subsamplingRate,
    boolean bootstrap,
    long seed,
    long groupBytes,
    boolean weighted,
    CheckpointSchedule.Policy checkpoints)
    implements Serializable {

  Lanes lanes() {
    return new Lanes(classes, weighted);
  }

  int featuresPerNode(int features) {
    double wanted =
        switch (subsets) {
          case "all" -> features;
          case "sqrt" -> Math.sqrt(features);
          case "log2" -> Math.log(features) / Math.log(2);
          case "onethird" -> features / 3.0;
          default ->
              subsets.matches("\\+?\\d+")
                  ? Double.parseDouble(subsets)
                  : Double.parseDouble(subsets) * features;
        };
    return (int) Math.max(1, Math.min(features, Math.ceil(wanted)));
  }

  /** The trees' own size is known only as they grow, and is reserved then. */
  Footprint footprint(RowStats stats) {
    double bins = (double) Math.min(maxBins, stats.rows());
    double sampled = Math.min((double) stats.rows(), Math.max(bins * bins, Thresholds.MIN_SAMPLE));
    // The sample, as rows and again by feature.
    double sample =
        3 * Math.min(sampled * (double) stats.sizes().largestRow(), (double) stats.sizes().total())
            + 200 * sampled;
    double heap = sample + 100.0 * stats.features() + (double) FitContext.MAX_PIECE_BYTES * 4;
    return new Footprint(
        "Growing trees of depth %d on %d features with %d bins"
            .formatted(maxDepth, stats.features(), maxBins),
        "lower maxDepth, maxBins or the number of trees",
        bins * featuresPerNode(stats.features()) * lanes().count(),
        0,
        0,
        heap,
        heap,
        0,
        0);
  }
}
