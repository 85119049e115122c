package dev.lockstep.internal.ml.data;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The counts and sums of the rows of one partition, or of several. Sums leave out rows with no
 * weight.
 */
public final class RowStats implements Serializable {
  private static final long serialVersionUID = 1;

  private int features;
  private long rows;
  private long stored;
  private long zeroRows;
  private TileSizes sizes = TileSizes.NONE;
  private double weight;
  private double squaredWeight;
  private double labelMean;
  private double labelSpread;
  private double leastLabel = Double.POSITIVE_INFINITY;
  private double greatestLabel = Double.NEGATIVE_INFINITY;

  /** The classes that have any weight, ascending. The driver keeps them for each partition. */
  private int[] classes = new int[0];

  private double[] classWeights = new double[0];

  /** Merges in the order of the list, so every rank gets the same bits. */
  public static RowStats of(List<RowStats> partitions) {
    RowStats all = new RowStats();
    double[] byClass = new double[partitions.stream().mapToInt(RowStats::classes).max().orElse(0)];
    for (RowStats part : partitions) {
      all.features = Math.max(all.features, part.features);
      all.rows += part.rows;
      all.zeroRows += part.zeroRows;
      all.sizes = all.sizes.and(part.sizes);
      all.stored += part.stored;
      all.leastLabel = Math.min(all.leastLabel, part.leastLabel);
      all.greatestLabel = Math.max(all.greatestLabel, part.greatestLabel);
      all.squaredWeight += part.squaredWeight;
      all.addLabels(part.weight, part.labelMean, part.labelSpread);
      for (int i = 0; i < part.classes.length; i++) {
        byClass[part.classes[i]] += part.classWeights[i];
      }
    }
    all.setClassWeights(byClass);
    return all;
  }

  public void addRow(int length, boolean isZero, double label, double rowWeight) {
    features = length;
    rows++;
    zeroRows += isZero ? 1 : 0;
    leastLabel = Math.min(leastLabel, label);
    greatestLabel = Math.max(greatestLabel, label);
    squaredWeight += rowWeight * rowWeight;
    addLabels(rowWeight, label, 0);
  }

  public void setClassWeights(double[] byClass) {
    classes = IntStream.range(0, byClass.length).filter(label -> byClass[label] > 0).toArray();
    classWeights = Arrays.stream(classes).mapToDouble(label -> byClass[label]).toArray();
  }

  public void setStored(long count, TileSizes written) {
    stored = count;
    sizes = written;
  }

  /** Returns 0 if there are no rows. */
  public int features() {
    return features;
  }

  public long rows() {
    return rows;
  }

  /**
   * Returns the number of rows in the tiles. Most fits keep only those whose weight is positive.
   */
  public long storedRows() {
    return stored;
  }

  /** Returns the number of rows whose features are all zero. */
  public long zeroRows() {
    return zeroRows;
  }

  /** Returns whether any rows are stored in sparse form. */
  public boolean isSparse() {
    return sizes.sparse();
  }

  public TileSizes sizes() {
    return sizes;
  }

  public double weight() {
    return weight;
  }

  /** Rows with no weight count too. */
  public double leastLabel() {
    return leastLabel;
  }

  /** Rows with no weight count too. */
  public double greatestLabel() {
    return greatestLabel;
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
    double[] byClass = new double[classes()];
    for (int i = 0; i < classes.length; i++) {
      byClass[classes[i]] = classWeights[i];
    }
    return byClass;
  }

  /** Returns the number of classes, up to the last that has any weight. */
  public int classes() {
    return classes.length == 0 ? 0 : classes[classes.length - 1] + 1;
  }

  /** Turns a weighted sum of squares into the unbiased standard deviation that MLlib uses. */
  public double sampleDeviation(double spread) {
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
