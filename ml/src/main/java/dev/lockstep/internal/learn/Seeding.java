package dev.lockstep.internal.learn;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.arithmetic.Scorer;
import dev.lockstep.internal.arithmetic.Tiles;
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
import org.apache.spark.mllib.clustering.LocalKMeans;
import org.apache.spark.mllib.clustering.VectorWithNorm;
import org.apache.spark.util.random.XORShiftRandom;

/**
 * The first centres of k-means. It draws the random numbers that MLlib would for the same seed and
 * partitions, and so starts from the same centres, on any number of ranks.
 *
 * @param steps of k-means||, or 0 for a random start
 */
public record Seeding(int k, int steps, long seed, boolean cosine) implements Serializable {
  private static final int LOCAL_ITERATIONS = 30;

  /** A cosine distance below this is rounding. */
  private static final double SAME_DIRECTION = 1e-14;

  /** The objects around a candidate: its vector, its number and its entries in collections. */
  private static final int CANDIDATE_BYTES = 256;

  Scorer scorer(List<double[]> centres) {
    return cosine ? Scorer.nearestByCosine(centres) : Scorer.nearest(centres);
  }

  /** Returns the most centres that there can be. */
  double mostCentres(Tally tally) {
    return (double) Math.min(k, tally.weightedRows());
  }

  /** Returns the most centres that one of its passes measures. */
  double centresPerPass(Tally tally) {
    double added = steps == 0 ? mostCentres(tally) : candidates(tally, 1);
    return Math.min(added, Nearest.centresPerPass(tally.features()));
  }

  /** Returns the most heap that it takes, in bytes. */
  double bytes(Tally tally) {
    double d = tally.features();
    double count = steps == 0 ? mostCentres(tally) : candidates(tally, steps);
    double row = (double) tally.sizes().largestRow() / Double.BYTES;
    double rows =
        count * CANDIDATE_BYTES
            + Math.min(Heap.arrays(count, row), 2.0 * (double) tally.sizes().total());
    double perPass = centresPerPass(tally);
    // A scorer has two copies of the centres, which must first be made dense.
    double pass =
        Heap.arrays(2, perPass * (d + 1)) + Heap.arrays(tally.isSparse() ? perPass + 1 : 1, d);
    // Spark's clustering of the candidates holds the centres and their sums.
    double thinning = Heap.arrays(2 * mostCentres(tally), d);
    return rows + 2.0 * Table.MAX_PIECE_BYTES + Math.max(pass, thinning);
  }

  /** A step draws at most 2k rows on average. This adds four standard deviations. */
  private double candidates(Tally tally, int drawn) {
    double mean = 2.0 * k * drawn;
    return Math.min((double) tally.weightedRows(), 1 + mean + 4 * Math.sqrt(mean));
  }

  /** The arrays are the caller's to change. */
  List<double[]> centres(Table table) {
    int first = new XORShiftRandom(seed).nextInt();
    List<Vector> centres = randomRows(table, steps == 0 ? k : 1, first);
    if (steps > 0) {
      centres = oversample(table, centres, first);
    }
    if (centres.size() < k) {
      centres = allDistinctRows(table, centres).orElse(centres);
    }
    return centres.stream().map(Vector::toArray).toList();
  }

  /** Rank 0 draws them, since that takes logarithms, whose last bits differ between hosts. */
  private static List<Vector> randomRows(Table table, int count, int seed) {
    double[] numbers =
        table.fromRoot(
            () ->
                RowSample.draw(table.partitionRows(), count, seed).stream()
                    .mapToDouble(Long::doubleValue)
                    .toArray());
    List<Long> drawn = Arrays.stream(numbers).mapToObj(number -> (long) number).toList();
    Map<Long, Vector> rows = table.rows(drawn);
    return drawn.stream()
        .<Vector>map(number -> requireNonNull(rows.get(number)))
        .distinct()
        .toList();
  }

  /** The k-means|| of Bahmani and others (2012). */
  private List<Vector> oversample(Table table, List<Vector> start, int first) {
    try (Nearest nearest = new Nearest(table, this::scorer)) {
      nearest.add(start);
      for (int step = 0; step < steps; step++) {
        double total = nearest.cost();
        int stepSeed = first ^ (step << 16);
        List<Long> chosen = nearest.select(run -> draws(run, stepSeed, total));
        Set<Vector> more = new LinkedHashSet<>(table.rows(chosen).values());
        nearest.centres().forEach(more::remove);
        nearest.add(List.copyOf(more));
      }
      return nearest.centres().size() <= k ? nearest.centres() : thin(table, nearest);
    }
  }

  /** MLlib has one generator for each partition, and takes a number from it for each row. */
  private DoublePredicate draws(Tiles.Run run, int stepSeed, double total) {
    Random random = new XORShiftRandom(stepSeed ^ run.partition());
    for (long row = 0; row < run.first(); row++) {
      random.nextDouble();
    }
    return cost -> random.nextDouble() < 2.0 * cost * k / total;
  }

  /** Clusters the candidates, each weighted by the rows that are nearest to it. */
  private List<Vector> thin(Table table, Nearest candidates) {
    double[] weights = candidates.counts();
    int d = table.features();
    double[] packed =
        table.fromRoot(
            () -> {
              VectorWithNorm[] points =
                  candidates.centres().stream()
                      .map(
                          point ->
                              new VectorWithNorm(
                                  org.apache.spark.mllib.linalg.Vectors.fromML(point)))
                      .toArray(VectorWithNorm[]::new);
              VectorWithNorm[] centres =
                  LocalKMeans.kMeansPlusPlus(0, points, weights, k, LOCAL_ITERATIONS);
              double[] all = new double[k * d];
              for (int c = 0; c < k; c++) {
                System.arraycopy(centres[c].vector().toArray(), 0, all, c * d, d);
              }
              return all;
            });
    return IntStream.range(0, k)
        .mapToObj(c -> Vectors.dense(Arrays.copyOfRange(packed, c * d, (c + 1) * d)))
        .toList();
  }

  /** Completes the centres to every distinct row, unless there are more than k of those. */
  private Optional<List<Vector>> allDistinctRows(Table table, List<Vector> start) {
    try (Nearest nearest = new Nearest(table, this::scorer)) {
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
