package dev.lockstep.internal.ml.als;

import dev.lockstep.LockstepException;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.internal.ml.fit.MemoryCheck;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.ml.ratings.RatingLoader;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import dev.lockstep.internal.spark.shim.mllib.models.BatchALSModel;
import dev.lockstep.internal.spark.shim.mllib.recommend.Factors;
import java.util.List;
import java.util.UUID;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.recommendation.ALS;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * The driver's side of ALS: it loads the ratings, fits, and makes MLlib's model of the ranks' rows.
 */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own jobs.
public final class AlsTrainer {
  private AlsTrainer() {}

  public static ALSModel train(ALS from, Dataset<?> dataset) {
    SparkContext context = dataset.sparkSession().sparkContext();
    AlsSettings settings = AlsSettings.of(from, context);
    MemoryCheck memory = new MemoryCheck(UUID.randomUUID().toString(), context.isLocal());
    memory.onDriver(settings.footprint()).close();
    List<String> names = List.of(from.getUserCol(), from.getItemCol(), from.getRatingCol());
    Dataset<Row> numbers =
        dataset.select(
            names.stream()
                .map(name -> functions.col(name).cast(DataTypes.DoubleType))
                .toArray(Column[]::new));
    QueryRows rows = QueryRows.of(numbers);
    LockstepJob<InternalRow> job =
        RankParams.job(
            rows.rows(),
            from.uid(),
            RankParams.getRanks(from),
            RankParams.optionsFor(numbers, from));
    RatingLoader loader = new RatingLoader(names, rows.fields());
    try (ResidentData ratings =
        job.load(
            (own, sink) -> {
              GpuAlsOps.precompile(sink);
              loader.load(own, sink);
            })) {
      JavaRDD<InternalRow> written =
          QueryRows.of(ratings.toDataset(AlsFit.SCHEMA, new AlsFit(settings, memory, from.uid())))
              .rows();
      return BatchALSModel.create(
          from,
          side(dataset, written, RatingLoader.USERS, settings),
          side(dataset, written, RatingLoader.ITEMS, settings));
    } catch (LockstepException e) {
      throw e.getCause() instanceof IllegalArgumentException bad
          ? new IllegalArgumentException(bad.getMessage(), e)
          : e;
    }
  }

  private static Factors side(
      Dataset<?> ratings, JavaRDD<InternalRow> written, int side, AlsSettings settings) {
    return Factors.ofBlocks(
        ratings.sparkSession(),
        written.filter(row -> row.getInt(0) == side).map(row -> AlsFit.decode(row, settings)),
        settings.rank());
  }
}
