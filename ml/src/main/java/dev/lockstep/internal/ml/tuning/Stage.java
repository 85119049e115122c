package dev.lockstep.internal.ml.tuning;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.spark.shim.mllib.tuning.ParamMaps;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A stage of the estimator at one point of the grid.
 *
 * @param touching the values of the map that can change the stage
 */
record Stage(PipelineStage original, ParamMap map, Map<Param<?>, Object> touching) {
  /** Returns a Pipeline's stages, or else the estimator as the only one. */
  static List<Stage> allOf(Estimator<?> estimator, ParamMap map) {
    List<PipelineStage> stages = stagesOf(estimator, map);
    List<String> uids = stages.stream().map(PipelineStage::uid).toList();
    return stages.stream()
        .map(
            stage -> {
              Map<Param<?>, Object> values = ParamMaps.values(map);
              values
                  .keySet()
                  .removeIf(
                      param ->
                          !param.parent().equals(stage.uid())
                              && (uids.contains(param.parent()) || holdsNoStages(stage)));
              return new Stage(stage, map, values);
            })
        .toList();
  }

  boolean isDropIn() {
    return StockClass.isDropIn(original);
  }

  /** Returns whether the two give the same model for the same rows. */
  boolean isLike(Stage other) {
    return original.equals(other.original)
        && touching.keySet().equals(other.touching.keySet())
        && touching.keySet().stream()
            .allMatch(param -> Objects.deepEquals(touching.get(param), other.touching.get(param)));
  }

  /** Returns its model, or a transformer's copy, for which it does not ask for the rows. */
  Transformer fit(Supplier<Dataset<Row>> training, FitScope scope) {
    if (original instanceof Estimator<?> estimator) {
      return isDropIn()
          ? scope.fit(estimator.copy(map), training.get())
          : estimator.fit(training.get(), map);
    }
    return ((Transformer) original).copy(map);
  }

  /** A subclass of Pipeline may fit in another way, so it counts as one stage. */
  private static List<PipelineStage> stagesOf(Estimator<?> estimator, ParamMap map) {
    if (estimator.getClass() == Pipeline.class) {
      PipelineStage[] stages =
          estimator.extractParamMap(map).apply(((Pipeline) estimator).stages());
      if (stages.length > 0) {
        return List.of(stages);
      }
    }
    return List.of(estimator);
  }

  /** Any other stage may pass a map on to stages inside it, as OneVsRest does. */
  private static boolean holdsNoStages(PipelineStage stage) {
    return StockClass.isDropIn(stage)
        || stage.getClass().getPackageName().equals(VectorAssembler.class.getPackageName());
  }
}
