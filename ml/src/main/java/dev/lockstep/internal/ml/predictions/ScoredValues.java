package dev.lockstep.internal.ml.predictions;

import dev.lockstep.internal.ml.features.FeatureReader;
import dev.lockstep.internal.ml.score.BatchFunction;
import dev.lockstep.internal.ml.score.BatchScorer;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelOutput;
import dev.lockstep.internal.spark.shim.mllib.scoring.TaskScorers;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Scores the features of a {@link ScoredColumn}, and takes a metric's number from each result. */
final class ScoredValues implements BatchReader.Values {
  private final FeatureReader features;
  private final List<ModelOutput> outputs;
  private final ModelOutput first;
  private final PredictionColumns columns;
  private final @Nullable BatchScorer<?> scorer;

  /** The features of the batch's last rows. */
  private final List<Vector> waiting = new ArrayList<>();

  ScoredValues(FeatureReader features, List<ModelOutput> outputs, PredictionColumns columns) {
    this.features = features;
    this.outputs = outputs;
    this.first = outputs.get(0);
    this.columns = columns;
    this.scorer =
        BatchScorer.pays(first.function())
            ? TaskScorers.of((BatchFunction<?>) first.function())
            : null;
  }

  @Override
  public void write(InternalRow row, Batch batch) {
    Vector vector = first.checked(BatchReader.vector(row, features, first.column()));
    if (scorer == null) {
      put(first.function().apply(vector), batch, batch.rows);
      return;
    }
    if (waiting.size() == scorer.batchRows()) {
      finish(batch);
    }
    waiting.add(vector);
  }

  @Override
  public void finish(Batch batch) {
    if (scorer != null) {
      int at = batch.rows - waiting.size();
      for (Object result : scorer.score(waiting)) {
        put(result, batch, at++);
      }
      waiting.clear();
    }
  }

  private void put(Object firstResult, Batch batch, int at) {
    Object result = firstResult;
    for (int i = 1; i < outputs.size(); i++) {
      result = outputs.get(i).function().apply(outputs.get(i).checked((Vector) result));
    }
    batch.values[0][at] =
        result instanceof Vector vector
            ? Outputs.element(vector, columns, batch.labels[at])
            : ((Number) result).doubleValue();
  }
}
