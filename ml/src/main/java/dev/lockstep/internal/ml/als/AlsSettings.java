package dev.lockstep.internal.ml.als;

import dev.lockstep.internal.ml.ratings.RatingOps;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import dev.lockstep.internal.ml.train.Footprint;
import java.io.Serializable;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.recommendation.ALS;

/** The parameters of MLlib's ALS that decide its factors. */
record AlsSettings(
    int rank,
    int maxIter,
    double regParam,
    boolean implicit,
    double alpha,
    boolean nonnegative,
    int userBlocks,
    int itemBlocks,
    long seed,
    CheckpointSchedule.Policy checkpoints)
    implements Serializable {

  static AlsSettings of(ALS from, SparkContext context) {
    return new AlsSettings(
        from.getRank(),
        from.getMaxIter(),
        from.getRegParam(),
        from.getImplicitPrefs(),
        from.getAlpha(),
        from.getNonnegative(),
        from.getNumUserBlocks(),
        from.getNumItemBlocks(),
        from.getSeed(),
        CheckpointSchedule.Policy.of(from.getCheckpointInterval(), context));
  }

  /**
   * Returns the floats that an id's factors take. Zeros fill them up, since a GPU reads four at
   * once.
   */
  int stride() {
    return (rank + 3) / 4 * 4;
  }

  /** The ids' share is known only once they are counted, and is reserved then. */
  Footprint footprint() {
    double square = (rank + 4.0) * (rank + 4.0);
    double heap = RatingOps.HEAP_BYTES + RowEquations.bytes(rank);
    return new Footprint(
        "ALS of the rank %d".formatted(rank), "lower the rank", square, 0, 0, heap, heap, 0, 0);
  }
}
