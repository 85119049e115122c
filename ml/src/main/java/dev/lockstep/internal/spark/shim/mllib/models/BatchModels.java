package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.spark.shim.mllib.trees.BatchDecisionTreeClassificationModel;
import dev.lockstep.internal.spark.shim.mllib.trees.BatchDecisionTreeRegressionModel;
import dev.lockstep.internal.spark.shim.mllib.trees.BatchGBTClassificationModel;
import dev.lockstep.internal.spark.shim.mllib.trees.BatchGBTRegressionModel;
import dev.lockstep.internal.spark.shim.mllib.trees.BatchRandomForestClassificationModel;
import dev.lockstep.internal.spark.shim.mllib.trees.BatchRandomForestRegressionModel;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.classification.ClassificationModel;
import org.apache.spark.ml.classification.DecisionTreeClassificationModel;
import org.apache.spark.ml.classification.GBTClassificationModel;
import org.apache.spark.ml.classification.LinearSVCModel;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.classification.OneVsRestModel;
import org.apache.spark.ml.classification.RandomForestClassificationModel;
import org.apache.spark.ml.clustering.GaussianMixtureModel;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.ml.regression.DecisionTreeRegressionModel;
import org.apache.spark.ml.regression.GBTRegressionModel;
import org.apache.spark.ml.regression.LinearRegressionModel;
import org.apache.spark.ml.regression.RandomForestRegressionModel;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;
import scala.Option;

/** Replaces Spark's models by our subclasses, also inside the models that hold others. */
public final class BatchModels {
  /** By the exact class, since a user's subclass may have a {@code transform} of its own. */
  private static final Map<Class<?>, UnaryOperator<Transformer>> CONVERSIONS =
      Map.ofEntries(
          conversion(KMeansModel.class, BatchKMeansModel::of),
          conversion(GaussianMixtureModel.class, BatchGaussianMixtureModel::of),
          conversion(ALSModel.class, BatchALSModel::of),
          conversion(PCAModel.class, BatchPCAModel::of),
          conversion(LinearRegressionModel.class, BatchLinearRegressionModel::of),
          conversion(LogisticRegressionModel.class, BatchLogisticRegressionModel::of),
          conversion(LinearSVCModel.class, BatchLinearSVCModel::of),
          conversion(
              DecisionTreeClassificationModel.class, BatchDecisionTreeClassificationModel::of),
          conversion(DecisionTreeRegressionModel.class, BatchDecisionTreeRegressionModel::of),
          conversion(
              RandomForestClassificationModel.class, BatchRandomForestClassificationModel::of),
          conversion(RandomForestRegressionModel.class, BatchRandomForestRegressionModel::of),
          conversion(GBTClassificationModel.class, BatchGBTClassificationModel::of),
          conversion(GBTRegressionModel.class, BatchGBTRegressionModel::of),
          conversion(PipelineModel.class, BatchModels::pipeline),
          conversion(OneVsRestModel.class, BatchModels::oneVsRest),
          conversion(CrossValidatorModel.class, BatchModels::crossValidator),
          conversion(TrainValidationSplitModel.class, BatchModels::trainValidationSplit));

  private BatchModels() {}

  /** Returns a transformer of any other class as it is. */
  @SuppressWarnings("unchecked") // Each conversion returns its argument's class or a subclass.
  public static <T extends Transformer> T of(T model) {
    return (T) CONVERSIONS.getOrDefault(model.getClass(), UnaryOperator.identity()).apply(model);
  }

  private static <T extends Transformer> Map.Entry<Class<?>, UnaryOperator<Transformer>> conversion(
      Class<T> type, UnaryOperator<T> convert) {
    return Map.entry(type, model -> convert.apply(type.cast(model)));
  }

  private static PipelineModel pipeline(PipelineModel from) {
    Transformer[] stages =
        Stream.of(from.stages()).map(BatchModels::of).toArray(Transformer[]::new);
    return withParams(from, new PipelineModel(from.uid(), stages));
  }

  private static OneVsRestModel oneVsRest(OneVsRestModel from) {
    ClassificationModel<?, ?>[] models =
        Stream.of(from.models()).map(BatchModels::of).toArray(ClassificationModel<?, ?>[]::new);
    return withParams(from, new OneVsRestModel(from.uid(), from.labelMetadata(), models));
  }

  private static CrossValidatorModel crossValidator(CrossValidatorModel from) {
    Model<?> best = of(from.bestModel());
    return withParams(from, new CrossValidatorModel(from.uid(), best, from.avgMetrics()))
        .setSubModels(Option.apply(from.hasSubModels() ? from.subModels() : null));
  }

  private static TrainValidationSplitModel trainValidationSplit(TrainValidationSplitModel from) {
    Model<?> best = of(from.bestModel());
    return withParams(
            from, new TrainValidationSplitModel(from.uid(), best, from.validationMetrics()))
        .setSubModels(Option.apply(from.hasSubModels() ? from.subModels() : null));
  }

  private static <M extends Model<M>> M withParams(M from, M to) {
    return from.copyValues(to, ParamMap.empty()).setParent(from.parent());
  }
}
