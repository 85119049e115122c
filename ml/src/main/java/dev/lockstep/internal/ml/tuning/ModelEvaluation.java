package dev.lockstep.internal.ml.tuning;

import dev.lockstep.internal.ml.metrics.BinaryMetric;
import dev.lockstep.internal.ml.metrics.Metric;
import dev.lockstep.internal.ml.metrics.MulticlassMetric;
import dev.lockstep.internal.ml.metrics.RegressionMetric;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.ml.predictions.ModelPredictions;
import dev.lockstep.internal.ml.predictions.Predictions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.ml.PredictionModel;
import org.apache.spark.ml.Predictor;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.classification.ClassificationModel;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;

/** An evaluator's metric for several models on the same rows, in as few passes as it can. */
final class ModelEvaluation {
  /** Each task has a copy of a pass's models. */
  private static final long MAX_COEFFICIENTS = 1 << 21;

  private final Evaluator evaluator;
  private final Optional<Metric> metric;

  ModelEvaluation(Evaluator evaluator) {
    this.evaluator = evaluator;
    this.metric = StockClass.isDropIn(evaluator) ? metricOf(evaluator) : Optional.empty();
  }

  /** Returns whether the models of such a stage can share a pass. */
  boolean sharesPasses(Stage last) {
    return metric.isPresent()
        && last.isDropIn()
        && last.original() instanceof Predictor<?, ?, ?>
        // Trees are scored in batches, and on a GPU, by their transform.
        && !last.original().hasParam("maxDepth");
  }

  /** Does what Spark's validators do. */
  double alone(Transformer model, Dataset<?> validation) {
    return evaluator.evaluate(model.transform(validation));
  }

  /** Takes models of stages for which {@link #sharesPasses} holds. */
  @SuppressWarnings("unchecked") // Our predictors take vectors.
  double[] together(List<Transformer> models, Dataset<?> validation) {
    Metric shared = metric.orElseThrow();
    double[] values = new double[models.size()];
    List<Integer> left = new ArrayList<>(IntStream.range(0, models.size()).boxed().toList());
    while (!left.isEmpty()) {
      List<Integer> places = new ArrayList<>();
      List<PredictionModel<Vector, ?>> pass = new ArrayList<>();
      for (int place : List.copyOf(left)) {
        var model = (PredictionModel<Vector, ?>) models.get(place);
        if (!ModelPredictions.canRead(model, validation, shared.columns())) {
          values[place] = alone(model, validation);
          left.remove((Integer) place);
        } else if (pass.isEmpty() || canJoin(pass, model)) {
          places.add(place);
          pass.add(model);
        }
      }
      if (!pass.isEmpty()) {
        double[] found =
            Predictions.evaluate(
                validation,
                evaluator.uid(),
                () -> shared.of(ModelPredictions.of(pass, validation, shared.columns())));
        IntStream.range(0, found.length).forEach(i -> values[places.get(i)] = found[i]);
        left.removeAll(places);
      }
    }
    return values;
  }

  private static boolean canJoin(
      List<PredictionModel<Vector, ?>> pass, PredictionModel<Vector, ?> model) {
    return model.getFeaturesCol().equals(pass.get(0).getFeaturesCol())
        && pass.stream().mapToLong(ModelEvaluation::coefficients).sum() + coefficients(model)
            <= MAX_COEFFICIENTS;
  }

  private static long coefficients(PredictionModel<Vector, ?> model) {
    int classes =
        model instanceof ClassificationModel<?, ?> classifier ? classifier.numClasses() : 1;
    return (long) model.numFeatures() * (classes > 2 ? classes : 1);
  }

  private static Optional<Metric> metricOf(Evaluator evaluator) {
    if (evaluator instanceof BinaryClassificationEvaluator binary) {
      return Optional.of(new BinaryMetric(binary));
    }
    if (evaluator instanceof MulticlassClassificationEvaluator multiclass) {
      return Optional.of(new MulticlassMetric(multiclass));
    }
    return StockClass.of(evaluator.getClass()) == RegressionEvaluator.class
        ? Optional.of(
            new RegressionMetric(
                evaluator.copyValues(new RegressionEvaluator(evaluator.uid()), ParamMap.empty())))
        : Optional.empty();
  }
}
