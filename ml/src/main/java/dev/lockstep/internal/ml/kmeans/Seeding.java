package dev.lockstep.internal.ml.kmeans;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.RowSample;
import dev.lockstep.internal.spark.shim.mllib.LocalClustering;
import dev.lockstep.internal.spark.shim.mllib.Sampling;
import java.io.Serializable;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.DoublePredicate;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;

/**
 * The first centres of k-means. It draws the random numbers that MLlib would for the same seed and
 * partitions, and so starts from the same centres, on any number of ranks.
 *
 * @param steps of k-means||, or 0 for a random start
 */
public record Seeding(int k, int steps, long seed, boolean cosine) implements Serializable {

  /** A cosine distance below this is rounding. */
  private static final double SAME_DIRECTION = 1e-14;

  /** The objects around a candidate: its vector, its number and its entries in collections. */
  private static final int CANDIDATE_BYTES = 256;

  Scorer scorer(List<double[]> centres) {
    return cosine ? Distances.cosine(centres) : Distances.euclidean(centres);
  }

  /** Returns the most centres that there can be. */
  double mostCentres(RowStats stats) {
    return (double) Math.min(k, stats.storedRows());
  }

  /** Returns the most centres that one of its passes measures. */
  double centresPerPass(RowStats stats) {
    double added = steps == 0 ? mostCentres(stats) : candidates(stats, 1);
    return Math.min(added, NearestCentres.centresPerPass(stats.features()));
  }

  /** Returns the most heap that it takes, in bytes. */
  double bytes(RowStats stats) {
    double d = stats.features();
    double count = steps == 0 ? mostCentres(stats) : candidates(stats, steps);
    double row = (double) stats.sizes().largestRow() / Double.BYTES;
    double rows =
        count * CANDIDATE_BYTES
            + Math.min(HeapBudget.arrays(count, row), 2.0 * (double) stats.sizes().total());
    double perPass = centresPerPass(stats);
    // A scorer has two copies of the centres, which must first be made dense.
    double pass =
        HeapBudget.arrays(2, perPass * (d + 1))
            + HeapBudget.arrays(stats.isSparse() ? perPass + 1 : 1, d);
    // Spark's clustering of the candidates holds the centres and their sums.
    double thinning = HeapBudget.arrays(2 * mostCentres(stats), d);
    return rows + 2.0 * FitContext.MAX_PIECE_BYTES + Math.max(pass, thinning);
  }

  /** A step draws at most 2k rows on average. This adds four standard deviations. */
  private double candidates(RowStats stats, int drawn) {
    double mean = 2.0 * k * drawn;
    return Math.min((double) stats.storedRows(), 1 + mean + 4 * Math.sqrt(mean));
  }

  /** The arrays are the caller's to change. */
  List<double[]> centres(FitContext context) {
    int first = Sampling.generator(seed).nextInt();
    List<Vector> centres = randomRows(context, steps == 0 ? k : 1, first);
    if (steps > 0) {
      centres = oversample(context, centres, first);
    }
    if (centres.size() < k) {
      centres = allDistinctRows(context, centres).orElse(centres);
    }
    return centres.stream().map(Vector::toArray).toList();
  }

  /** Rank 0 draws them, since that takes logarithms, whose last bits differ between hosts. */
  private static List<Vector> randomRows(FitContext context, int count, int seed) {
    List<Long> drawn =
        context.drawnOnRoot(() -> RowSample.draw(context.partitionRows(), count, seed));
    Map<Long, Vector> rows = context.rows(drawn);
    return drawn.stream()
        .<Vector>map(number -> requireNonNull(rows.get(number)))
        .distinct()
        .toList();
  }

  /** The k-means|| of Bahmani and others (2012). */
  private List<Vector> oversample(FitContext context, List<Vector> start, int first) {
    try (NearestCentres nearest = new NearestCentres(context, this::scorer)) {
      nearest.add(start);
      for (int step = 0; step < steps; step++) {
        double total = nearest.cost();
        int stepSeed = first ^ (step << 16);
        List<Long> chosen = nearest.select(segment -> draws(segment, stepSeed, total));
        Set<Vector> more = new LinkedHashSet<>(context.rows(chosen).values());
        nearest.centres().forEach(more::remove);
        nearest.add(List.copyOf(more));
      }
      return nearest.centres().size() <= k ? nearest.centres() : thin(context, nearest);
    }
  }

  /** MLlib has one generator for each partition, and takes a number from it for each row. */
  private DoublePredicate draws(RankTiles.Segment segment, int stepSeed, double total) {
    Random random = Sampling.generator(stepSeed ^ segment.partition());
    for (long row = 0; row < segment.first(); row++) {
      random.nextDouble();
    }
    return cost -> random.nextDouble() < 2.0 * cost * k / total;
  }

  /** Clusters the candidates, each weighted by the rows that are nearest to it. */
  private List<Vector> thin(FitContext context, NearestCentres candidates) {
    double[] weights = candidates.counts();
    int d = context.features();
    double[] packed =
        context.fromRoot(() -> LocalClustering.centres(candidates.centres(), weights, k));
    return IntStream.range(0, k)
        .mapToObj(c -> Vectors.dense(Arrays.copyOfRange(packed, c * d, (c + 1) * d)))
        .toList();
  }

  /** Completes the centres to every distinct row, unless there are more than k of those. */
  private Optional<List<Vector>> allDistinctRows(FitContext context, List<Vector> start) {
    try (NearestCentres nearest = new NearestCentres(context, this::scorer)) {
      nearest.add(start);
      while (true) {
        Optional<Vector> next =
            nearest
                .farthest(cosine ? SAME_DIRECTION : 0)
                .filter(row -> !nearest.centres().contains(row));
        if (next.isEmpty()) {
          return Optional.of(nearest.centres());
        }
        if (nearest.centres().size() == k) {
          return Optional.empty();
        }
        nearest.add(List.of(next.get()));
      }
    }
  }
}
