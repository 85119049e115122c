package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.spark.shim.mllib.recommend.FactorTable;
import dev.lockstep.internal.spark.shim.mllib.recommend.Factors;
import dev.lockstep.internal.spark.shim.mllib.recommend.PairScore;
import dev.lockstep.internal.spark.shim.mllib.recommend.Recommendations;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import java.util.List;
import java.util.Optional;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.recommendation.ALS;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * Spark's ALS model, which broadcasts its factors in place of joining them. With factors that are
 * too large for that, it does what Spark's does. It saves as Spark's class.
 */
public final class BatchALSModel extends ALSModel {
  private static final long serialVersionUID = 1;

  /** The users and the items. */
  private transient @Nullable List<Factors> sides;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchALSModel() {
    super("", 0, null, null);
  }

  private BatchALSModel(ALSModel from) {
    super(from.uid(), from.rank(), from.userFactors(), from.itemFactors());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchALSModel of(ALSModel from) {
    BatchALSModel model = from.copyValues(new BatchALSModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  /** Returns a model with the estimator's parameters. */
  public static ALSModel create(ALS from, Factors users, Factors items) {
    ALSModel stock =
        new ALSModel(from.uid(), from.getRank(), users.rows(), items.rows())
            .setBlockSize(from.getBlockSize());
    BatchALSModel model = of(from.copyValues(stock.setParent(from), ParamMap.empty()));
    model.sides = List.of(users, items);
    return model;
  }

  public static MLReader<ALSModel> read() {
    return new BatchModelReader<>(ALSModel.read(), BatchALSModel::of);
  }

  public static ALSModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    transformSchema(dataset.schema());
    if (table(true).isEmpty() || table(false).isEmpty()) {
      return super.transform(dataset);
    }
    Dataset<Row> scored = PairScore.append(dataset, this, table(true).get(), table(false).get());
    return getColdStartStrategy().equals("drop")
        ? scored.na().drop("all", new String[] {getPredictionCol()})
        : scored;
  }

  @Override
  public Dataset<Row> recommendForAllUsers(int numItems) {
    return recommend(true, null, numItems).orElseGet(() -> super.recommendForAllUsers(numItems));
  }

  @Override
  public Dataset<Row> recommendForUserSubset(Dataset<?> dataset, int numItems) {
    return recommend(true, dataset, numItems)
        .orElseGet(() -> super.recommendForUserSubset(dataset, numItems));
  }

  @Override
  public Dataset<Row> recommendForAllItems(int numUsers) {
    return recommend(false, null, numUsers).orElseGet(() -> super.recommendForAllItems(numUsers));
  }

  @Override
  public Dataset<Row> recommendForItemSubset(Dataset<?> dataset, int numUsers) {
    return recommend(false, dataset, numUsers)
        .orElseGet(() -> super.recommendForItemSubset(dataset, numUsers));
  }

  /** A validator or a Pipeline transforms with copies, which need not read the factors again. */
  @Override
  public ALSModel copy(ParamMap extra) {
    BatchALSModel copy = of(super.copy(extra));
    copy.sides = sides();
    return copy;
  }

  @Override
  public MLWriter write() {
    return super.copy(ParamMap.empty()).write();
  }

  private Optional<Dataset<Row>> recommend(
      boolean forUsers, @Nullable Dataset<?> subset, int most) {
    String column = forUsers ? getUserCol() : getItemCol();
    Factors all = sides().get(forUsers ? 0 : 1);
    Factors factors = subset == null ? all : all.subset(subset, column);
    return table(!forUsers)
        .filter(unused -> most > 0)
        .map(
            candidates ->
                Recommendations.of(
                    factors, column, candidates, forUsers ? getItemCol() : getUserCol(), most));
  }

  private Optional<FactorTable> table(boolean ofUsers) {
    return sides().get(ofUsers ? 0 : 1).table();
  }

  private synchronized List<Factors> sides() {
    if (sides == null) {
      sides = List.of(new Factors(userFactors(), rank()), new Factors(itemFactors(), rank()));
    }
    return sides;
  }
}
