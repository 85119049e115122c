package dev.lockstep.ml;

import dev.lockstep.internal.ml.persist.PlainSparkCopy;
import java.io.IOException;

/** Converts what was saved with Lockstep for a Spark that lacks it. */
public final class SavedModels {
  private SavedModels() {}

  /**
   * Copies a saved model or estimator to a new folder, from which it loads without Lockstep. The
   * models of the validators and of {@code OneVsRest} need this, since they hold their estimator.
   *
   * <p>In the copy, Spark's estimators replace Lockstep's at any depth, and {@code ranks} and
   * {@code options} are gone from them and from grids. A subclass of your own stays as it is. It
   * uses the active Spark session, and takes the paths that {@code save} takes.
   *
   * @throws IOException if the source holds nothing that Spark ML saved, or the target exists
   */
  public static void copyForPlainSpark(String source, String target) throws IOException {
    PlainSparkCopy.write(source, target);
  }
}
