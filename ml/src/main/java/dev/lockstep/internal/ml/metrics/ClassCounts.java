package dev.lockstep.internal.ml.metrics;

import dev.lockstep.internal.ml.features.BadFeaturesException;
import dev.lockstep.internal.ml.predictions.BadValueException;
import dev.lockstep.internal.ml.predictions.Batch;
import dev.lockstep.internal.ml.predictions.PredictionColumns;
import dev.lockstep.internal.ml.predictions.Predictions;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;

/**
 * The weight of each class's rows, and of its right and wrong predictions. No metric needs more of
 * the confusion matrix, which would grow with the square of the classes. Not thread safe.
 */
public final class ClassCounts {
  /** More than this means that a column holds reals, and would take the driver's memory. */
  private static final int MAX_CLASSES = 1 << 20;

  /** Whole numbers below this are found without a search. */
  private static final int INDEXED_CLASSES = 1 << 12;

  // The places in a class's entry.
  private static final int CLASS = 0;
  private static final int ROWS = 1;
  private static final int WEIGHT = 2;
  private static final int RIGHT = 3;
  private static final int WRONG = 4;
  private static final int ENTRY = 5;

  private final PredictionColumns columns;
  private final NavigableMap<Double, double[]> entries = new TreeMap<>();
  private final double[][] indexed = new double[INDEXED_CLASSES][];
  private double total;

  private ClassCounts(PredictionColumns columns, double[]... packed) {
    this.columns = columns;
    for (double[] part : packed) {
      for (int at = 0; at < part.length; at += ENTRY) {
        double[] entry = entry(part[at + CLASS]);
        for (int i = ROWS; i < ENTRY; i++) {
          entry[i] += part[at + i];
        }
        total += part[at + WEIGHT];
      }
    }
  }

  /** Reads the rows, and returns each model's counts. */
  public static List<ClassCounts> of(Predictions predictions, PredictionColumns columns) {
    return predictions.sum(new PackedCounts(columns)).stream()
        .map(packed -> new ClassCounts(columns, packed))
        .toList();
  }

  /** Returns the classes that are some row's label, ascending. */
  public double[] labels() {
    return entries.values().stream()
        .filter(entry -> entry[ROWS] > 0)
        .mapToDouble(entry -> entry[CLASS])
        .toArray();
  }

  public double accuracy() {
    return entries.values().stream().mapToDouble(entry -> entry[RIGHT]).sum() / total;
  }

  public double hammingLoss() {
    return entries.values().stream().mapToDouble(entry -> entry[WRONG]).sum() / total;
  }

  public double precision(double label) {
    double[] entry = ofLabel(label);
    double predicted = entry[RIGHT] + entry[WRONG];
    return predicted == 0 ? 0 : entry[RIGHT] / predicted;
  }

  public double recall(double label) {
    double[] entry = ofLabel(label);
    return entry[RIGHT] / entry[WEIGHT];
  }

  public double falsePositiveRate(double label) {
    double[] entry = ofLabel(label);
    return entry[WRONG] / (total - entry[WEIGHT]);
  }

  public double fMeasure(double label, double beta) {
    double precision = precision(label);
    double recall = recall(label);
    return precision + recall == 0
        ? 0
        : (1 + beta * beta) * precision * recall / (beta * beta * precision + recall);
  }

  /** Returns the mean of a metric of labels, in which each has the weight of its rows. */
  public double weighted(DoubleUnaryOperator byLabel) {
    return Arrays.stream(labels())
        .map(label -> byLabel.applyAsDouble(label) * ofLabel(label)[WEIGHT] / total)
        .sum();
  }

  private double[] ofLabel(double label) {
    double[] entry = entries.get(withoutNegativeZero(label));
    if (entry == null || entry[ROWS] == 0) {
      throw new IllegalArgumentException(
          "No row of column '%s' has the label %s. Set metricLabel to a label that occurs."
              .formatted(columns.label(), label));
    }
    return entry;
  }

  private double[] entry(double value) {
    int whole = (int) value;
    boolean isIndexed = whole == value && whole >= 0 && whole < INDEXED_CLASSES;
    if (isIndexed && indexed[whole] != null) {
      return indexed[whole];
    }
    double[] entry =
        entries.computeIfAbsent(
            withoutNegativeZero(value), key -> Arrays.copyOf(new double[] {key}, ENTRY));
    if (entries.size() > MAX_CLASSES) {
      throw new BadValueException(
          columns.output(),
          "more than %d classes, with those of '%s'".formatted(MAX_CLASSES, columns.label()),
          "If they are reals, use RegressionEvaluator.");
    }
    if (isIndexed) {
      indexed[whole] = entry;
    }
    return entry;
  }

  private double[] pack() {
    return entries.values().stream().flatMapToDouble(Arrays::stream).toArray();
  }

  private static double withoutNegativeZero(double value) {
    return value + 0.0;
  }

  private record PackedCounts(PredictionColumns columns) implements Predictions.Sums {
    @Override
    public double[] empty() {
      return new double[0];
    }

    @Override
    public double[] of(Batch batch, int model) {
      ClassCounts counts = new ClassCounts(columns);
      for (int i = 0; i < batch.rows(); i++) {
        double label = batch.labels()[i];
        if (Double.isNaN(label)) {
          throw new BadValueException(columns.label(), "NaN", BadFeaturesException.FILL_IN);
        }
        double prediction = batch.values(model)[i];
        double[] entry = counts.entry(label);
        entry[ROWS]++;
        entry[WEIGHT] += batch.weights()[i];
        counts.entry(prediction)[label == prediction ? RIGHT : WRONG] += batch.weights()[i];
      }
      return counts.pack();
    }

    @Override
    public double[] merge(double[] sums, double[] more) {
      return new ClassCounts(columns, sums, more).pack();
    }
  }
}
