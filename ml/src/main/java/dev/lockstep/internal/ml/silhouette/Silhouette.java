package dev.lockstep.internal.ml.silhouette;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import java.io.Serializable;
import java.util.Optional;

/**
 * The weighted mean silhouette of rows whose label is their cluster. One pass finds the clusters,
 * one sums their rows, and one compares each row with all of them.
 */
record Silhouette(boolean cosine) implements Algorithm<Silhouette.Result> {
  /** The sums, the coefficients, and a copy on its way to or from the device. */
  private static final int COPIES_OF_SUMS = 3;

  /** The value is NaN if there are too few clusters, or too many. */
  record Result(int clusters, double value) implements Serializable {}

  /** Returns the most clusters whose sums fit into an array. */
  static int maxClusters(int features) {
    return (int) Math.min(Clusters.MAX_COUNT, (Integer.MAX_VALUE - 16) / (features + 1L));
  }

  /** The number of clusters is known only after the first pass, which then reserves the rest. */
  @Override
  public Footprint footprint(RowStats stats) {
    double d = stats.features();
    double bytes = Double.BYTES * d;
    return new Footprint(
        "The silhouette of %d features".formatted(stats.features()),
        "use fewer features or clusters",
        d,
        0,
        1,
        bytes,
        bytes,
        0,
        0);
  }

  @Override
  public Optional<Result> fit(FitContext context) {
    Clusters clusters = Clusters.find(context);
    int k = clusters.count();
    if (k < 2 || k > maxClusters(context.features())) {
      return Optional.of(new Result(k, Double.NaN));
    }
    double length = (context.features() + 1.0) * k;
    context
        .memory()
        .reserveHeap(
            COPIES_OF_SUMS * Double.BYTES * length + context.local().scratchBytes(length, k));
    SilhouetteScorers scorers = new SilhouetteScorers(clusters, context.features(), cosine);
    double[] total = new double[1];
    context
        .local()
        .scan(
            scorers.ratios(context.accumulate(scorers.sums())),
            (ratio, clusterWeight, weight) ->
                total[0] += weight * coefficient(ratio, clusterWeight, weight));
    return Optional.of(new Result(k, context.sum(total)[0] / context.stats().weight()));
  }

  /** It is 0 for a row that is alone in its cluster, or has no distance to that or to another. */
  private static double coefficient(double ratio, double clusterWeight, double weight) {
    if (clusterWeight == weight || Double.isNaN(ratio)) {
      return 0;
    }
    double withoutItself = ratio * clusterWeight / (clusterWeight - weight);
    return withoutItself < 1 ? 1 - withoutItself : 1 / withoutItself - 1;
  }
}
