package dev.lockstep.internal.ml.python;

import dev.lockstep.internal.ml.tuning.Fold;
import dev.lockstep.internal.ml.tuning.GridSearch;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;

/**
 * A {@link GridSearch} for Python's validators, which make folds of their own. A wheel can meet
 * another release's jar, so its name and methods must not change. Not thread safe.
 */
public final class GridFits {
  private final GridSearch search;
  private List<Model<?>> models = List.of();

  public GridFits(
      Estimator<?> estimator,
      List<ParamMap> maps,
      Evaluator evaluator,
      int parallelism,
      boolean keepModels) {
    this.search = new GridSearch(estimator, maps, evaluator, parallelism, keepModels);
  }

  /** Returns the metric of each map on one fold, which it caches meanwhile if that pays. */
  public double[] metrics(Dataset<?> training, Dataset<?> validation) {
    GridSearch.Result result = search.run(new Fold(training.toDF(), validation.toDF()));
    models = result.models();
    return result.metrics();
  }

  /** Returns the models of the last fold if they are kept, in a list that Py4J can call. */
  public List<Model<?>> models() {
    return new ArrayList<>(models);
  }
}
