package dev.lockstep.ml;

import dev.lockstep.internal.spark.shim.mllib.models.BatchModels;
import org.apache.spark.ml.Transformer;

/** Gives Lockstep's {@code transform} to models that were loaded, or that Spark fitted. */
public final class Models {
  private Models() {}

  /**
   * Returns a copy that scores like a model that Lockstep fitted. It is an instance of the same
   * Spark class, and saves as that.
   *
   * <p>This covers the models of Lockstep's estimators, also inside a {@code PipelineModel}, a
   * {@code OneVsRestModel} or a validator's best model. Any other transformer is returned as it is,
   * and so is one that needs no change.
   */
  public static <T extends Transformer> T accelerate(T model) {
    return BatchModels.of(model);
  }
}
