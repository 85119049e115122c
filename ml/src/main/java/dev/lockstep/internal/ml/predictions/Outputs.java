package dev.lockstep.internal.ml.predictions;

import org.apache.spark.ml.linalg.Vector;

/** Takes a metric's number from a model's vector of scores or probabilities. */
final class Outputs {
  private Outputs() {}

  static double element(Vector output, PredictionColumns columns, double label) {
    if (columns.part() == PredictionColumns.Part.POSITIVE_SCORE) {
      if (output.size() != 2) {
        throw new BadValueException(
            columns.output(),
            "a vector of length " + output.size(),
            "A binary metric needs 2 scores. Use MulticlassClassificationEvaluator.");
      }
      return output.apply(1);
    }
    if (label != (int) label || label < 0 || label >= output.size()) {
      throw new BadValueException(
          columns.label(),
          "the label " + label,
          "Column '%s' has probabilities only for the whole numbers from 0 to %d."
              .formatted(columns.output(), output.size() - 1));
    }
    return output.apply((int) label);
  }
}
