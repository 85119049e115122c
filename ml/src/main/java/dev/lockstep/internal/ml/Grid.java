package dev.lockstep.internal.ml;

import dev.lockstep.internal.spark.shim.Lineage;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerUnpersistRDD;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;

/**
 * Fits that differ only in their parameters, and share what the first of them loads. Thread safe.
 */
public final class Grid {
  /** A validator that fails never lets go of its fold. */
  private static final Duration ABANDONED = Duration.ofMinutes(10);

  private static final ThreadLocal<@Nullable Function<Source, Load>> EXPLICIT = new ThreadLocal<>();

  /** By the id of the cached RDD that holds the fold. */
  private static final Map<SparkContext, Map<Integer, Grid>> FOLDS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** One for each estimator, or a grid over features would keep a load for each of its points. */
  private final Map<String, Load> loads = new HashMap<>();

  /** Whether the estimators' rows turned out not to fit side by side. */
  private boolean crowded;

  private long uses;

  /** Python's fits of a grid come one call at a time, so it makes and releases the grid itself. */
  public Grid() {}

  /** Fits one model of this grid. */
  public <M extends Model<M>> M fit(Estimator<M> estimator, Dataset<?> dataset) {
    return with(this::share, () -> estimator.fit(dataset));
  }

  /** Fits one model for a validator that is not on the JVM's stack. */
  public static <M extends Model<M>> M fitInFold(Estimator<M> estimator, Dataset<?> dataset) {
    return with(Grid::shareInFold, () -> estimator.fit(dataset));
  }

  private static <M> M with(Function<Source, Load> opener, Supplier<M> fit) {
    EXPLICIT.set(opener);
    try {
      return fit.get();
    } finally {
      EXPLICIT.remove();
    }
  }

  /**
   * Fits a model for each map. Scala's Seq is not one class, so this takes and gives what both are.
   */
  public static <M extends Model<M>> scala.collection.immutable.List<M> fitAll(
      Estimator<M> estimator, Dataset<?> dataset, scala.collection.Iterable<ParamMap> maps) {
    Grid grid = new Grid();
    try {
      List<M> models = new ArrayList<>();
      ScalaBridge.toJava(maps.iterator())
          .forEachRemaining(
              map -> models.add(with(grid::share, () -> estimator.fit(dataset, map))));
      return ScalaBridge.listOf(models);
    } finally {
      grid.release();
    }
  }

  /** The caller must close what it returns. */
  static Load open(Source source) {
    Function<Source, Load> explicit = EXPLICIT.get();
    if (explicit != null) {
      return explicit.apply(source);
    }
    return isInFold() ? shareInFold(source) : new Load(source);
  }

  private static Load shareInFold(Source source) {
    OptionalInt fold = Lineage.nearestCache(source.rows());
    if (fold.isEmpty()) {
      return new Load(source);
    }
    Map<Integer, Grid> folds = FOLDS.computeIfAbsent(source.rows().context(), Grid::watchFolds);
    Grid grid = folds.computeIfAbsent(fold.getAsInt(), unused -> new Grid());
    Load load = grid.share(source);
    grid.releaseIfAbandoned();
    return load;
  }

  private synchronized Load share(Source source) {
    uses++;
    for (Load held : loads.values()) {
      if (held.source().loadsSameAs(source)) {
        return held.share();
      }
    }
    release(held -> crowded || held.source().estimator().equals(source.estimator()));
    Load load = new Load(source, this::makeRoom);
    loads.put(source.estimator(), load);
    return load.share();
  }

  private synchronized boolean makeRoom() {
    boolean freed = release(held -> !held.isShared());
    crowded |= freed;
    return freed;
  }

  /** Frees its loads, once the fits that use them have ended. */
  public void release() {
    release(held -> true);
  }

  /** Returns whether there were any. */
  private synchronized boolean release(Predicate<Load> which) {
    List<Load> gone = loads.values().stream().filter(which).toList();
    loads.values().removeAll(gone);
    Cleanup.all(gone.stream().<Runnable>map(load -> load::close).toList());
    return !gone.isEmpty();
  }

  private synchronized void releaseIfAbandoned() {
    long seen = uses;
    CompletableFuture.delayedExecutor(ABANDONED.toNanos(), TimeUnit.NANOSECONDS)
        .execute(() -> releaseUnlessUsed(seen));
  }

  private synchronized void releaseUnlessUsed(long seen) {
    if (uses == seen && loads.values().stream().anyMatch(Load::isShared)) {
      releaseIfAbandoned();
    } else if (uses == seen) {
      release();
    }
  }

  /** Spark's validators uncache each fold when its models are done. */
  private static Map<Integer, Grid> watchFolds(SparkContext context) {
    Map<Integer, Grid> folds = new ConcurrentHashMap<>();
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onUnpersistRDD(SparkListenerUnpersistRDD event) {
            Grid grid = folds.remove(event.rddId());
            if (grid != null) {
              Threads.start("fold", grid::release);
            }
          }
        });
    return folds;
  }

  /**
   * Spark's validators tell an estimator nothing, so only the stack shows one. They fit a fold's
   * models in futures, and the best model, which has no use for sharing, outside of one.
   */
  private static boolean isInFold() {
    String tuning = "org.apache.spark.ml.tuning.";
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getClassName)
                    .dropWhile(name -> !name.startsWith(tuning))
                    .dropWhile(name -> name.startsWith(tuning) || name.startsWith("scala.runtime."))
                    .findFirst())
        .filter(name -> name.startsWith("scala.concurrent."))
        .isPresent();
  }
}
