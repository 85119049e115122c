package dev.lockstep.internal.learn;

/** The upper triangle of the features' covariance matrix, column-major, times a constant. */
public record Covariance() implements Algorithm<double[]> {
  @Override
  public double[] fit(Table table) {
    int d = table.features();
    Moments moments = Moments.of(table);
    double[] shift = moments.centring(table.tally());
    Square gram = new Square(d + 2, table.sum(table.local().gram(shift, null)));
    Square covariance = new Square(d);
    for (int j = 0; j < d; j++) {
      for (int i = 0; i <= j && moments.spread()[j] > 0; i++) {
        double means = gram.get(0, i + 1) * gram.get(0, j + 1) / gram.get(0, 0);
        covariance.set(i, j, moments.spread()[i] > 0 ? gram.get(i + 1, j + 1) - means : 0);
      }
    }
    return covariance.values();
  }
}
