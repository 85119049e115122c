package dev.lockstep.internal.ml.factors;

import dev.lockstep.internal.ml.score.Product;

/** For rows of a user and an item, the products of their factors, or NaN if either is unknown. */
public record HeapPairScores(IdFactors users, IdFactors items) implements Product {

  @Override
  public void multiply(double[] rows, int count, double[] products) {
    // In a loop of their own, the look-ups wait for memory many at a time.
    int[] starts = new int[2 * count];
    for (int i = 0; i < starts.length; i += 2) {
      starts[i] = users.start(rows[i]);
      starts[i + 1] = items.start(rows[i + 1]);
    }
    for (int i = 0; i < count; i++) {
      products[i] = product(starts[2 * i], starts[2 * i + 1]);
    }
  }

  public double of(int user, int item) {
    return product(users.start(user), items.start(item));
  }

  /** The terms are exact and have a fixed order, so a GPU gets the same bits. */
  private double product(int user, int item) {
    if (user < 0 || item < 0) {
      return Double.NaN;
    }
    float[] left = users.values();
    float[] right = items.values();
    double even = 0;
    double odd = 0;
    int j = 0;
    for (; j + 1 < users.rank(); j += 2) {
      even += (double) left[user + j] * right[item + j];
      odd += (double) left[user + j + 1] * right[item + j + 1];
    }
    return (j < users.rank() ? even + (double) left[user + j] * right[item + j] : even) + odd;
  }
}
