package dev.lockstep.internal.learn;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/** What the rows of one partition come to, or of several. Sums leave out rows with no weight. */
public final class Tally implements Serializable {
  private static final long serialVersionUID = 1;

  private int features;
  private long rows;
  private long weighted;
  private long zeroRows;
  private boolean sparse;
  private double weight;
  private double squaredWeight;
  private double labelMean;
  private double labelSpread;
  private double[] classWeights = new double[0];

  /** Merges in the order of the list, so every rank gets the same bits. */
  public static Tally of(List<Tally> partitions) {
    Tally all = new Tally();
    for (Tally part : partitions) {
      all.features = Math.max(all.features, part.features);
      all.rows += part.rows;
      all.zeroRows += part.zeroRows;
      all.sparse |= part.sparse;
      all.weighted += part.weighted;
      all.squaredWeight += part.squaredWeight;
      all.addLabels(part.weight, part.labelMean, part.labelSpread);
      for (int label = part.classWeights.length - 1; label >= 0; label--) {
        all.addToClass(label, part.classWeights[label]);
      }
    }
    return all;
  }

  public void addRow(int length, boolean isZero, double label, double rowWeight) {
    features = length;
    rows++;
    zeroRows += isZero ? 1 : 0;
    weighted += rowWeight > 0 ? 1 : 0;
    squaredWeight += rowWeight * rowWeight;
    addLabels(rowWeight, label, 0);
  }

  public void addToClass(int label, double rowWeight) {
    if (rowWeight > 0) {
      if (label >= classWeights.length) {
        classWeights = Arrays.copyOf(classWeights, label + 1);
      }
      classWeights[label] += rowWeight;
    }
  }

  public void markSparse() {
    sparse = true;
  }

  /** Returns 0 if there are no rows. */
  public int features() {
    return features;
  }

  public long rows() {
    return rows;
  }

  /** Returns the number of rows whose weight is positive. */
  public long weightedRows() {
    return weighted;
  }

  /** Returns the number of rows whose features are all zero. */
  public long zeroRows() {
    return zeroRows;
  }

  /** Returns whether any rows are stored in sparse form. */
  boolean isSparse() {
    return sparse;
  }

  public double weight() {
    return weight;
  }

  public double labelMean() {
    return labelMean;
  }

  /** Returns the weighted sum of squares about the mean: exactly 0 for a constant label. */
  public double labelSpread() {
    return labelSpread;
  }

  /** Returns the weight of each class, up to the last that has any. */
  public double[] classWeights() {
    return classWeights.clone();
  }

  /** Turns a weighted sum of squares into the unbiased standard deviation that MLlib uses. */
  double sampleDeviation(double spread) {
    double freedom = weight - squaredWeight / weight;
    return freedom > 0 ? Math.sqrt(spread / freedom) : 0;
  }

  private void addLabels(double added, double mean, double spread) {
    if (added > 0) {
      double away = mean - labelMean;
      double share = added / (weight + added);
      labelMean += away * share;
      labelSpread += spread + away * away * weight * share;
      weight += added;
    }
  }
}
