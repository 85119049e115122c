package dev.lockstep.internal.learn;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.arithmetic.Scorer;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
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

  Scorer scorer(List<double[]> centres) {
    return cosine ? Scorer.nearestByCosine(centres) : Scorer.nearest(centres);
  }

  List<double[]> centres(Table table) {
    int first = new XORShiftRandom(seed).nextInt();
    List<Long> drawn = RowSample.draw(table, steps == 0 ? k : 1, first);
    Map<Long, Vector> rows = table.rows(drawn);
    List<Vector> centres =
        drawn.stream().<Vector>map(number -> requireNonNull(rows.get(number))).distinct().toList();
    if (steps > 0) {
      centres = oversample(table, centres, first);
    }
    if (centres.size() < k) {
      centres = allDistinctRows(table, centres).orElse(centres);
    }
    return centres.stream().map(centre -> centre.toArray().clone()).toList();
  }

  /** The k-means|| of Bahmani and others (2012). */
  private List<Vector> oversample(Table table, List<Vector> start, int first) {
    Nearest nearest = new Nearest(table, this::scorer);
    nearest.add(start);
    for (int step = 0; step < steps; step++) {
      double total = nearest.cost();
      List<Long> chosen = new ArrayList<>();
      for (Map.Entry<Integer, Nearest.Partition> part : nearest.partitions().entrySet()) {
        Random random = new XORShiftRandom(first ^ (step << 16) ^ part.getKey());
        double[] costs = part.getValue().costs();
        for (int row = 0; row < costs.length; row++) {
          if (random.nextDouble() < 2.0 * costs[row] * k / total) {
            chosen.add(table.firstRow(part.getKey()) + row);
          }
        }
      }
      Set<Vector> more = new LinkedHashSet<>(table.rows(chosen).values());
      nearest.centres().forEach(more::remove);
      nearest.add(List.copyOf(more));
    }
    return nearest.centres().size() <= k ? nearest.centres() : thin(table, nearest);
  }

  /** Clusters the candidates, each weighted by the rows that are nearest to it. */
  private List<Vector> thin(Table table, Nearest candidates) {
    double[] weights = candidates.counts();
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
              return Arrays.stream(
                      LocalKMeans.kMeansPlusPlus(0, points, weights, k, LOCAL_ITERATIONS))
                  .flatMapToDouble(centre -> Arrays.stream(centre.vector().toArray()))
                  .toArray();
            });
    int d = table.features();
    return IntStream.range(0, k)
        .mapToObj(c -> Vectors.dense(Arrays.copyOfRange(packed, c * d, (c + 1) * d)))
        .toList();
  }

  /** Completes the centres to every distinct row, unless there are more than k of those. */
  private Optional<List<Vector>> allDistinctRows(Table table, List<Vector> start) {
    Nearest nearest = new Nearest(table, this::scorer);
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
