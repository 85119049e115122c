package dev.lockstep.internal.ml.pca;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.optim.SquareMatrix;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Moments;
import java.util.Optional;

/**
 * The features' covariance matrix times a constant: its upper triangle, packed by columns.
 *
 * @param k the components that the driver will find in it
 */
public record Covariance(int k) implements Algorithm<double[]> {
  @Override
  public boolean allowsFloat32() {
    return true;
  }

  @Override
  public Footprint footprint(RowStats stats) {
    double d = stats.features();
    double square = (d + 2) * (d + 2);
    double packed = HeapBudget.arrays(1, d * (d + 1) / 2);
    double rank = Moments.bytes(d) + HeapBudget.arrays(1, square);
    return new Footprint(
        "PCA of %d features with k = %d".formatted(stats.features(), k),
        "use fewer features or a smaller k",
        square,
        square,
        d + 2,
        rank + packed,
        rank,
        packed,
        Components.bytes(d, k));
  }

  @Override
  public Optional<double[]> fit(FitContext context) {
    int d = context.features();
    Moments moments = Moments.of(context);
    double[] shift = moments.centring(context.stats());
    SquareMatrix gram =
        new SquareMatrix(
            d + 2, context.sum((d + 2) * (d + 2), sums -> context.local().gram(shift, null, sums)));
    if (context.comm().rank() > 0) {
      return Optional.empty();
    }
    double[] packed = new double[(int) (d * (d + 1L) / 2)];
    for (int j = 0, at = 0; j < d; j++) {
      for (int i = 0; i <= j; i++, at++) {
        double means = gram.get(0, i + 1) * gram.get(0, j + 1) / gram.get(0, 0);
        boolean varies = moments.spread()[i] > 0 && moments.spread()[j] > 0;
        packed[at] = varies ? gram.get(i + 1, j + 1) - means : 0;
      }
    }
    return Optional.of(packed);
  }
}
