package dev.lockstep.internal.ml.metrics;

import java.util.Arrays;
import java.util.List;

/**
 * Operations on counts: arrays with an entry for each distinct score, from the highest down. An
 * entry is the score, the weight of its positive rows and that of its negative ones. Scores are
 * ordered as by {@link Double#compare}, which is Spark's order.
 */
public final class ScoreCounts {
  public static final int POSITIVES = 1;
  public static final int NEGATIVES = 2;
  public static final int ENTRY = 3;

  private ScoreCounts() {}

  /** Counts the first {@code rows} rows. A label above 0.5 is positive. */
  static double[] of(double[] scores, double[] labels, double[] weights, int rows) {
    double[] distinct = Arrays.copyOf(scores, rows);
    Arrays.sort(distinct);
    int size = 0;
    for (double score : distinct) {
      if (size == 0 || Double.compare(score, distinct[size - 1]) != 0) {
        distinct[size++] = score;
      }
    }
    double[] counts = new double[ENTRY * size];
    for (int i = 0; i < rows; i++) {
      int at = ENTRY * (size - 1 - Arrays.binarySearch(distinct, 0, size, scores[i]));
      counts[at] = scores[i];
      counts[at + (labels[i] > 0.5 ? POSITIVES : NEGATIVES)] += weights[i];
    }
    return counts;
  }

  /** Merges in pairs, so that an entry is copied only a logarithmic number of times. */
  static double[] merge(List<double[]> parts) {
    if (parts.size() < 2) {
      return parts.isEmpty() ? new double[0] : parts.get(0);
    }
    int half = parts.size() / 2;
    return merge(merge(parts.subList(0, half)), merge(parts.subList(half, parts.size())));
  }

  private static double[] merge(double[] left, double[] right) {
    double[] merged = new double[left.length + right.length];
    int size = 0;
    for (int i = 0, j = 0; i < left.length || j < right.length; size += ENTRY) {
      int order = i == left.length ? -1 : j == right.length ? 1 : Double.compare(left[i], right[j]);
      if (order >= 0) {
        add(left, i, merged, size);
        i += ENTRY;
      }
      if (order <= 0) {
        add(right, j, merged, size);
        j += ENTRY;
      }
    }
    return size == merged.length ? merged : Arrays.copyOf(merged, size);
  }

  /** Returns the number of entries, and the sums of their two weights. */
  static double[] totals(double[] counts) {
    double[] totals = {(double) counts.length / ENTRY, 0, 0};
    for (int at = 0; at < counts.length; at += ENTRY) {
      totals[POSITIVES] += counts[at + POSITIVES];
      totals[NEGATIVES] += counts[at + NEGATIVES];
    }
    return totals;
  }

  /**
   * Returns the points of a curve that lie in one range of its scores. A point is a bin's lowest
   * score, and the two weights of all rows with that score or a higher one.
   *
   * @param before the {@link #totals} of all higher ranges
   * @param all those of the whole curve
   * @param bins Spark's {@code numBins}
   */
  static double[] points(double[] counts, double[] before, double[] all, int bins) {
    long scores = (long) all[0];
    long perBin = bins == 0 ? 1 : Math.max(1, scores / bins);
    double[] points = new double[ENTRY * (int) (counts.length / ENTRY / perBin + 2)];
    int size = 0;
    long passed = (long) before[0];
    long binEnd = Math.min(scores, (passed / perBin + 1) * perBin);
    double positives = before[POSITIVES];
    double negatives = before[NEGATIVES];
    for (int at = 0; at < counts.length; at += ENTRY) {
      positives += counts[at + POSITIVES];
      negatives += counts[at + NEGATIVES];
      if (++passed == binEnd) {
        points[size] = counts[at];
        points[size + POSITIVES] = positives;
        points[size + NEGATIVES] = negatives;
        size += ENTRY;
        binEnd = Math.min(scores, binEnd + perBin);
      }
    }
    return Arrays.copyOf(points, size);
  }

  private static void add(double[] source, int from, double[] target, int to) {
    target[to] = source[from];
    target[to + POSITIVES] += source[from + POSITIVES];
    target[to + NEGATIVES] += source[from + NEGATIVES];
  }
}
