package dev.lockstep.internal.ml.tuning;

import dev.lockstep.internal.spark.shim.mllib.Sampling;
import dev.lockstep.internal.spark.shim.mllib.plan.Functions;
import java.util.Random;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * The function that tells from a row's place whether {@code MLUtils.kFold} validates a fold on it.
 * As a filter it keeps the query's plan, so that Spark still reads only the columns that are used.
 * Not thread safe: each task has a copy.
 */
final class FoldSampler implements UDF1<Long, Boolean> {
  private static final long serialVersionUID = 1;

  /** {@code monotonically_increasing_id} has the partition above the row's number in it. */
  private static final int ROW_BITS = 33;

  private final long seed;
  private final double from;
  private final double to;
  private transient @Nullable Random draws;
  private transient long next;

  FoldSampler(long seed, int fold, int folds) {
    this.seed = seed;
    // Spark divides floats.
    this.from = (float) fold / (float) folds;
    this.to = (float) (fold + 1) / (float) folds;
  }

  Column isValidation() {
    return functions
        .udf(this, DataTypes.BooleanType)
        .withName(Functions.FOLD)
        .apply(functions.monotonically_increasing_id());
  }

  /** Rows come in order, so it seeks only when a partition starts. */
  @Override
  public Boolean call(Long id) {
    if (draws == null || id != next) {
      draws = seek(id);
    }
    next = id + 1;
    double draw = draws.nextDouble();
    return draw >= from && draw < to;
  }

  private Random seek(long id) {
    long partition = id >>> ROW_BITS;
    Random seeds = new Random(seed);
    for (long before = 0; before < partition; before++) {
      seeds.nextLong();
    }
    Random generator = Sampling.generator(seeds.nextLong());
    for (long before = partition << ROW_BITS; before < id; before++) {
      generator.nextDouble();
    }
    return generator;
  }
}
