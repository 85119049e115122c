package dev.lockstep.internal.spark.shim.mllib.tuning;

import java.util.List;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;

/** The private constructors of the models of Pipelines and validators. */
public final class TunedModels {
  private TunedModels() {}

  public static PipelineModel of(Pipeline from, List<Transformer> stages) {
    return new PipelineModel(from.uid(), stages.toArray(Transformer[]::new)).setParent(from);
  }

  /** {@code subModels} are by fold, and are kept if the validator collects them. */
  public static CrossValidatorModel of(
      CrossValidator from, Model<?> best, double[] metrics, List<List<Model<?>>> subModels) {
    CrossValidatorModel model = new CrossValidatorModel(from.uid(), best, metrics);
    if (from.getCollectSubModels()) {
      model.setSubModels(subModels);
    }
    return from.copyValues(model.setParent(from), ParamMap.empty());
  }

  public static TrainValidationSplitModel of(
      TrainValidationSplit from, Model<?> best, double[] metrics, List<Model<?>> subModels) {
    TrainValidationSplitModel model = new TrainValidationSplitModel(from.uid(), best, metrics);
    if (from.getCollectSubModels()) {
      model.setSubModels(subModels);
    }
    return from.copyValues(model.setParent(from), ParamMap.empty());
  }
}
