package dev.lockstep.internal.ml.als;

import dev.lockstep.LockstepException;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.internal.ml.fit.MemoryCheck;
import dev.lockstep.internal.ml.load.RankParams;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import dev.lockstep.internal.spark.shim.mllib.models.BatchALSModel;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.List;
import java.util.UUID;
import org.apache.spark.SparkContext;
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
    try (ResidentData ratings = job.load(new RatingLoader(names, rows.fields()))) {
      Dataset<Row> written =
          ratings.toDataset(AlsFit.SCHEMA, new AlsFit(settings, memory, from.uid()));
      // A job over an RDD knows only the active session, which need not be the ratings'.
      Dataset<Row> factors = Trees.dataFrame(dataset, written.queryExecution().analyzed());
      return BatchALSModel.create(
          from, side(factors, RatingLoader.USERS), side(factors, RatingLoader.ITEMS));
    } catch (LockstepException e) {
      throw e.getCause() instanceof IllegalArgumentException bad
          ? new IllegalArgumentException(bad.getMessage(), e)
          : e;
    }
  }

  private static Dataset<Row> side(Dataset<Row> factors, int side) {
    return factors.where(factors.col("side").equalTo(side)).select("id", "features");
  }
}
