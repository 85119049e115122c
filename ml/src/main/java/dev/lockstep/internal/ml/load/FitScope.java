package dev.lockstep.internal.ml.load;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/**
 * Fits that the caller has declared to be on the same data, as in {@code fit(dataset, paramMaps)}.
 * They share their rows whether or not the input is cached, until this is closed. Thread safe.
 */
public final class FitScope implements RowCacheKey.Owner, AutoCloseable {
  /** MLlib's {@code fit} has no argument that could carry it to the trainer. */
  private static final ThreadLocal<@Nullable FitScope> CURRENT = new ThreadLocal<>();

  private volatile boolean closed;

  public FitScope() {}

  /**
   * Fits a model for each map. Scala 2.12 and 2.13 declare MLlib's method with different {@code
   * Seq} classes, so this takes a supertype of both and returns a subtype of both.
   */
  public static <M extends Model<M>> scala.collection.immutable.List<M> fitAll(
      Estimator<M> estimator, Dataset<?> dataset, scala.collection.Iterable<ParamMap> maps) {
    try (FitScope scope = new FitScope()) {
      List<M> models = new ArrayList<>();
      JavaConverters.asJavaIterator(maps.iterator())
          .forEachRemaining(map -> models.add(scope.run(() -> estimator.fit(dataset, map))));
      return Trees.seq(models);
    }
  }

  /** Fits one model in this scope. */
  public <M extends Model<M>> M fit(Estimator<M> estimator, Dataset<?> dataset) {
    return run(() -> estimator.fit(dataset));
  }

  /** Frees its rows, each as soon as no fit uses them. */
  @Override
  public void close() {
    closed = true;
    RowCache.all().forEach(cache -> cache.evict(this));
  }

  static Optional<FitScope> current() {
    return Optional.ofNullable(CURRENT.get());
  }

  boolean isClosed() {
    return closed;
  }

  private <M> M run(Supplier<M> fit) {
    CURRENT.set(this);
    try {
      return fit.get();
    } finally {
      CURRENT.remove();
    }
  }
}
