package dev.lockstep.internal.ml.predictions;

import java.util.List;
import java.util.Optional;
import org.apache.spark.ml.PredictionModel;
import org.apache.spark.ml.classification.ClassificationModel;
import org.apache.spark.ml.classification.ProbabilisticClassificationModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;

/** The predictions of several models in one pass, which reads or assembles each row only once. */
public final class ModelPredictions {
  private ModelPredictions() {}

  private enum Output {
    PREDICTION,
    RAW,
    PROBABILITY
  }

  /** A model, and which of its outputs a metric reads. */
  private record Scorer(PredictionModel<Vector, ?> model, Output output, PredictionColumns columns)
      implements Predictions.VectorValue {
    @Override
    @SuppressWarnings("unchecked") // The output was chosen by the model's class.
    public double of(Vector features, double label) {
      return switch (output) {
        case PREDICTION -> model.predict(features);
        case RAW ->
            Outputs.element(
                ((ClassificationModel<Vector, ?>) model).predictRaw(features), columns, label);
        case PROBABILITY ->
            Outputs.element(
                ((ProbabilisticClassificationModel<Vector, ?>) model).predictProbability(features),
                columns,
                label);
      };
    }
  }

  /** Returns whether the metric reads an output of the model, and otherwise only the dataset. */
  public static boolean canRead(
      PredictionModel<Vector, ?> model, Dataset<?> dataset, PredictionColumns columns) {
    List<String> present = List.of(dataset.columns());
    return output(model, columns).isPresent()
        && present.contains(columns.label())
        && (columns.weight().isEmpty() || present.contains(columns.weight()));
  }

  /** The models must have the same features, and {@link #canRead} must hold of each. */
  public static Predictions of(
      List<PredictionModel<Vector, ?>> models, Dataset<?> dataset, PredictionColumns columns) {
    return Predictions.ofVectors(
        dataset,
        models.get(0).getFeaturesCol(),
        columns,
        models.stream()
            .<Predictions.VectorValue>map(
                model -> new Scorer(model, output(model, columns).orElseThrow(), columns))
            .toList());
  }

  private static Optional<Output> output(
      PredictionModel<Vector, ?> model, PredictionColumns columns) {
    String name = columns.output();
    if (name.equals(model.getPredictionCol())) {
      return Optional.of(Output.PREDICTION)
          .filter(unused -> columns.part() != PredictionColumns.Part.LABEL_PROBABILITY);
    }
    if (columns.part() == PredictionColumns.Part.PREDICTION) {
      return Optional.empty();
    }
    if (model instanceof ClassificationModel<?, ?> classifier
        && name.equals(classifier.getRawPredictionCol())) {
      return Optional.of(Output.RAW);
    }
    return model instanceof ProbabilisticClassificationModel<?, ?> classifier
            && name.equals(classifier.getProbabilityCol())
        ? Optional.of(Output.PROBABILITY)
        : Optional.empty();
  }
}
