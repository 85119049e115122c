package dev.lockstep.internal.ml.tuning;

import dev.lockstep.internal.ml.load.FitScope;
import dev.lockstep.internal.spark.shim.mllib.tuning.FoldQueries;
import dev.lockstep.internal.spark.shim.mllib.tuning.TunedModels;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.storage.StorageLevel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The fits and evaluations of a grid, on one fold at a time. Points share the stages on which they
 * agree, the rows that our estimators load, and passes over the validation rows.
 */
public final class GridSearch {
  private static final Logger LOG = LoggerFactory.getLogger(GridSearch.class);

  /** The driver holds a pass's models, and each task a batch of values for each. */
  private static final int MAX_MODELS_PER_PASS = 16;

  private final Estimator<?> estimator;
  private final List<List<Stage>> points;
  private final ModelEvaluation evaluation;
  private final int parallelism;
  private final boolean keepsModels;

  /** Both are in the order of the grid. There are no models unless they are kept. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Result(double[] metrics, List<Model<?>> models) {}

  public GridSearch(
      Estimator<?> estimator,
      List<ParamMap> maps,
      Evaluator evaluator,
      int parallelism,
      boolean keepsModels) {
    this.estimator = estimator;
    this.points = maps.stream().map(map -> Stage.allOf(estimator, map)).toList();
    this.evaluation = new ModelEvaluation(evaluator);
    this.parallelism = parallelism;
    this.keepsModels = keepsModels;
  }

  /** Caches the fold while it runs, unless it is cheap to read and is read only a few times. */
  public Result run(Fold fold) {
    if (loadsOnce()
        && FoldQueries.isScan(fold.training())
        && FoldQueries.isScan(fold.validation())) {
      try (CoreWatch cores = new CoreWatch(fold.training().sparkSession().sparkContext())) {
        Result result = search(fold);
        if (!cores.hasChanged()) {
          return result;
        }
      }
      LOG.warn("The executors changed, which can move rows between folds. This one runs again.");
    }
    List<Dataset<Row>> cached =
        Stream.of(fold.training(), fold.validation())
            .filter(rows -> rows.storageLevel().equals(StorageLevel.NONE()))
            .toList();
    try {
      cached.forEach(Dataset::cache);
      // A Dataset remembers its plan, so only a new one is sure to read the cache.
      return search(new Fold(fold.training().toDF(), fold.validation().toDF()));
    } finally {
      cached.forEach(Dataset::unpersist);
    }
  }

  /** Returns whether each point's last estimator is ours, which reads its rows once for all. */
  boolean loadsOnce() {
    return points.stream()
        .allMatch(
            stages ->
                stages.stream()
                    .filter(stage -> stage.original() instanceof Estimator<?>)
                    .reduce((earlier, later) -> later)
                    .filter(Stage::isDropIn)
                    .isPresent());
  }

  private Result search(Fold fold) {
    double[] metrics = new double[points.size()];
    Model<?>[] kept = new Model<?>[keepsModels ? points.size() : 0];
    try (FitScope scope = new FitScope()) {
      Tasks tasks = new Tasks();
      byPrefix(new Prefix(fold, scope))
          .forEach(
              (prefix, group) -> {
                boolean together =
                    group.stream().allMatch(point -> evaluation.sharesPasses(last(point)));
                int step = together ? MAX_MODELS_PER_PASS : 1;
                for (int from = 0; from < group.size(); from += step) {
                  List<Integer> some = group.subList(from, Math.min(group.size(), from + step));
                  if (together) {
                    addTogether(tasks, prefix, some, metrics, kept);
                  } else {
                    addAlone(tasks, prefix, some.get(0), metrics, kept);
                  }
                }
              });
      tasks.run(parallelism);
    }
    return new Result(metrics, List.of(kept));
  }

  /** Groups the points by all stages but their last, so that each group's rows are loaded once. */
  private Map<Prefix, List<Integer>> byPrefix(Prefix empty) {
    Map<Prefix, List<Integer>> groups = new LinkedHashMap<>();
    for (int point = 0; point < points.size(); point++) {
      List<Stage> stages = points.get(point);
      Prefix prefix = empty;
      for (Stage stage : stages.subList(0, stages.size() - 1)) {
        prefix = prefix.then(stage);
      }
      groups.computeIfAbsent(prefix, unused -> new ArrayList<>()).add(point);
    }
    return groups;
  }

  private void addAlone(Tasks tasks, Prefix prefix, int point, double[] metrics, Model<?>[] kept) {
    Future<?> unused =
        tasks.add(
            () -> metrics[point] = evaluation.alone(fit(prefix, point, kept), prefix.validation()));
  }

  private void addTogether(
      Tasks tasks, Prefix prefix, List<Integer> some, double[] metrics, Model<?>[] kept) {
    Transformer[] models = new Transformer[some.size()];
    List<Future<?>> fits = new ArrayList<>();
    for (int i = 0; i < models.length; i++) {
      int place = i;
      fits.add(tasks.add(() -> models[place] = fit(prefix, some.get(place), kept)));
    }
    Future<?> unused =
        tasks.add(
            () -> {
              fits.forEach(Tasks::await);
              double[] values = evaluation.together(Arrays.asList(models), prefix.validation());
              for (int i = 0; i < values.length; i++) {
                metrics[some.get(i)] = values[i];
              }
            });
  }

  /** Returns the model of a point's last stage, with the map applied to it as Spark applies it. */
  private Transformer fit(Prefix prefix, int point, Model<?>[] kept) {
    Stage last = last(point);
    Transformer model = prefix.fit(last);
    if (keepsModels) {
      kept[point] =
          last.original().equals(estimator)
              ? (Model<?>) model
              : TunedModels.of((Pipeline) estimator.copy(last.map()), prefix.stagesAnd(model));
    }
    return model.copy(last.map());
  }

  private Stage last(int point) {
    List<Stage> stages = points.get(point);
    return stages.get(stages.size() - 1);
  }
}
