package dev.lockstep.internal.ml.tuning;

import dev.lockstep.internal.spark.shim.mllib.tuning.FoldQueries;
import dev.lockstep.internal.spark.shim.mllib.tuning.TunedModels;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The fits of the two validators: they make Spark's folds, search them, and refit the best. */
public final class Validators {
  private Validators() {}

  public static CrossValidatorModel fit(CrossValidator from, Dataset<?> dataset) {
    GridSearch search =
        new GridSearch(
            from.getEstimator(),
            List.of(from.getEstimatorParamMaps()),
            from.getEvaluator(),
            from.getParallelism(),
            from.getCollectSubModels());
    Dataset<Row> rows = dataset.toDF();
    if (search.loadsOnce() && FoldQueries.isScan(rows)) {
      return fit(from, search, rows, dataset);
    }
    // Folds are drawn by a row's place, which in any other query can depend on what is selected.
    Dataset<Row> fixed = FoldQueries.withFixedPartitions(rows);
    if (!search.loadsOnce()) {
      return fit(from, search, fixed, dataset); // The search caches each fold, as Spark does.
    }
    try {
      return fit(from, search, fixed.cache(), fixed);
    } finally {
      fixed.unpersist();
    }
  }

  public static TrainValidationSplitModel fit(TrainValidationSplit from, Dataset<?> dataset) {
    double ratio = from.getTrainRatio();
    Dataset<Row>[] parts =
        dataset.toDF().randomSplit(new double[] {ratio, 1 - ratio}, from.getSeed());
    GridSearch.Result result =
        new GridSearch(
                from.getEstimator(),
                List.of(from.getEstimatorParamMaps()),
                from.getEvaluator(),
                from.getParallelism(),
                from.getCollectSubModels())
            .run(new Fold(parts[0], parts[1]));
    int best = best(result.metrics(), from.getEvaluator());
    Model<?> model = from.getEstimator().fit(dataset, from.getEstimatorParamMaps()[best]);
    return TunedModels.of(from, model, result.metrics(), result.models());
  }

  /** The folds are made of {@code rows}, and the best model is fitted on {@code whole}. */
  private static CrossValidatorModel fit(
      CrossValidator from, GridSearch search, Dataset<Row> rows, Dataset<?> whole) {
    List<Fold> folds =
        from.getFoldCol().isEmpty()
            ? Fold.random(rows, from.getNumFolds(), from.getSeed())
            : Fold.byColumn(rows, from.getNumFolds(), from.getFoldCol());
    List<GridSearch.Result> results = folds.stream().map(search::run).toList();
    double[] means = new double[from.getEstimatorParamMaps().length];
    Arrays.setAll(
        means,
        point ->
            results.stream().mapToDouble(result -> result.metrics()[point]).reduce(0, Double::sum)
                / folds.size());
    int best = best(means, from.getEvaluator());
    Model<?> model = from.getEstimator().fit(whole, from.getEstimatorParamMaps()[best]);
    return TunedModels.of(
        from, model, means, results.stream().map(GridSearch.Result::models).toList());
  }

  /** Returns the first of the best. A NaN is worse than any number. */
  private static int best(double[] metrics, Evaluator evaluator) {
    double sign = evaluator.isLargerBetter() ? 1 : -1;
    int best = 0;
    for (int i = 1; i < metrics.length; i++) {
      if (sign * metrics[i] > sign * metrics[best]
          || (Double.isNaN(metrics[best]) && !Double.isNaN(metrics[i]))) {
        best = i;
      }
    }
    return best;
  }
}
