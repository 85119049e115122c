package dev.lockstep.internal.ml.python;

import dev.lockstep.internal.ml.load.FitScope;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.sql.Dataset;

/**
 * A {@link FitScope} for Python's {@code fitMultiple}. A wheel can meet another release's jar, so
 * its name and methods must not change.
 */
public final class SharedFits {
  private final FitScope scope = new FitScope();

  public SharedFits() {}

  public <M extends Model<M>> M fit(Estimator<M> estimator, Dataset<?> dataset) {
    return scope.fit(estimator, dataset);
  }

  public void close() {
    scope.close();
  }
}
