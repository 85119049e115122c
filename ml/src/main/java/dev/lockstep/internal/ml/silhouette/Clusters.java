package dev.lockstep.internal.ml.silhouette;

import dev.lockstep.internal.ml.train.FitContext;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * The clusters of all ranks' rows.
 *
 * @param ids ascending
 * @param squares the weighted sum of the squared lengths of each one's rows
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Clusters(double[] ids, double[] weights, double[] squares) {
  /** A rank stops counting above this, since the column then holds something else than clusters. */
  static final int MAX_COUNT = 1 << 17;

  /** Makes one pass over the rows. It is collective. */
  static Clusters find(FitContext context) {
    Map<Double, double[]> own = new HashMap<>();
    context
        .local()
        .scan(
            SilhouetteScorers.lengths(context.features()),
            (squares, id, weight) -> {
              if (own.size() <= MAX_COUNT) {
                // Adding 0 makes one cluster of 0.0 and -0.0.
                double[] sums = own.computeIfAbsent(id + 0.0, unused -> new double[2]);
                sums[0] += weight;
                sums[1] += weight * squares;
              }
            });
    double[] ownIds = own.keySet().stream().mapToDouble(id -> id).toArray();
    double[] ids = DoubleStream.of(context.allGather(ownIds)).sorted().distinct().toArray();
    int k = ids.length;
    double[] sums = new double[2 * k];
    own.forEach(
        (id, part) -> {
          int c = Arrays.binarySearch(ids, id);
          sums[c] = part[0];
          sums[k + c] = part[1];
        });
    double[] all = context.sum(sums);
    return new Clusters(ids, Arrays.copyOf(all, k), Arrays.copyOfRange(all, k, 2 * k));
  }

  int count() {
    return ids.length;
  }
}
