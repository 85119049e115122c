package dev.lockstep.internal.ml.tuning;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.when;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The rows on which a grid's models are fitted, and those on which they are compared. */
public record Fold(Dataset<Row> training, Dataset<Row> validation) {
  /**
   * Returns Spark's folds. The dataset must have the same rows in the same places in each query.
   */
  static List<Fold> random(Dataset<Row> dataset, int folds, long seed) {
    return IntStream.range(0, folds)
        .mapToObj(fold -> new FoldSampler(seed, fold, folds).isValidation())
        .map(held -> new Fold(dataset.where(not(held)), dataset.where(held)))
        .toList();
  }

  /** Checks the column in one job, and returns folds without it. */
  static List<Fold> byColumn(Dataset<Row> dataset, int folds, String name) {
    Column number = col(name);
    // All wrong numbers form one group, so that the driver gets few rows.
    List<Row> groups =
        dataset
            .groupBy(when(number.between(0, folds - 1), number).otherwise(lit(-1)))
            .agg(min(number))
            .collectAsList();
    for (Row group : groups) {
      if (group.getInt(0) < 0) {
        throw new IllegalArgumentException(
            "Column '%s' has the fold %s, but with numFolds=%d a fold must be from 0 to %d."
                .formatted(name, group.get(1), folds, folds - 1));
      }
    }
    List<Integer> present = groups.stream().map(group -> group.getInt(0)).toList();
    for (int fold = 0; fold < folds; fold++) {
      if (!present.contains(fold)) {
        throw new IllegalArgumentException(
            "Column '%s' has no row of the fold %d. Give each of the %d folds a row, or lower numFolds."
                .formatted(name, fold, folds));
      }
    }
    return IntStream.range(0, folds)
        .mapToObj(
            fold ->
                new Fold(
                    dataset.where(number.notEqual(fold)).drop(name),
                    dataset.where(number.equalTo(fold)).drop(name)))
        .toList();
  }
}
