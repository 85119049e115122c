package dev.lockstep.internal.ml.load;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.barrier.SummarizedData;
import dev.lockstep.internal.ml.data.RowStats;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerUnpersistRDD;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one application's fits have loaded, kept for later fits with the same {@link
 * RowCacheKey}. Rows with no key pass through it too, so that their fit can have others evicted.
 * Thread safe.
 *
 * <p>Rows that a fit is using are never freed. Others are freed at the first of these:
 *
 * <ul>
 *   <li>Their Dataset is unpersisted, or their {@link FitScope} is closed.
 *   <li>The estimator that loaded them loads other rows. Otherwise a grid over features would keep
 *       rows for each of its points, and a cancelled validator its last fold.
 *   <li>Any fit's rows spill, or any fit runs out of device memory.
 *   <li>Outside a scope, no fit has used them for their idle time.
 * </ul>
 *
 * <p>An entry's lock is held while it loads, and may be followed by the cache's, never the reverse.
 */
public final class RowCache {
  private static final Duration MIN_IDLE = Duration.ofSeconds(10);
  private static final Duration MAX_IDLE = Duration.ofMinutes(5);

  /**
   * The idle time, as a multiple of what the load took. A validator that takes longer than that to
   * evaluate a model loads again, which then adds at most a quarter to its time.
   */
  private static final int IDLE_PER_LOAD_TIME = 4;

  private static final Executor EVICTIONS =
      Executors.newCachedThreadPool(
          new BasicThreadFactory.Builder()
              .namingPattern("lockstep-row-cache")
              .daemon(true)
              .build());

  private static final Map<SparkContext, RowCache> CACHES =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** Those that a later fit may use. */
  private final List<Entry> entries = new ArrayList<>();

  /**
   * Whether rows have turned out not to fit side by side. Each load then evicts before it starts.
   */
  private boolean crowded;

  private long releases;

  private RowCache() {}

  /** Returns a source's rows, which are loaded on first use. The caller must close them. */
  public static Entry open(RowSource source) {
    Optional<RowCacheKey> key = RowCacheKey.of(source);
    return CACHES.computeIfAbsent(source.context(), RowCache::create).acquire(source, key);
  }

  static List<RowCache> all() {
    synchronized (CACHES) {
      return List.copyOf(CACHES.values());
    }
  }

  /** Frees an owner's rows, each as soon as no fit uses them. */
  void evict(RowCacheKey.Owner owner) {
    expire(entry -> entry.key.filter(key -> key.owner().equals(owner)).isPresent());
  }

  private static RowCache create(SparkContext context) {
    RowCache cache = new RowCache();
    context.addSparkListener(
        new SparkListener() {
          @Override
          public void onUnpersistRDD(SparkListenerUnpersistRDD event) {
            // Freeing waits for the executors, which would hold up Spark's other listeners.
            EVICTIONS.execute(() -> cache.evict(new RowCacheKey.CachedRdd(event.rddId())));
          }
        });
    return cache;
  }

  private synchronized Entry acquire(RowSource source, Optional<RowCacheKey> key) {
    for (Entry entry : entries) {
      if (entry.key.equals(key)) {
        entry.users++;
        return entry;
      }
    }
    remove(
        entry ->
            entry.users == 0 && (crowded || entry.source.estimator().equals(source.estimator())));
    crowded &= key.isPresent() || !entries.isEmpty();
    Entry entry = new Entry(source, key);
    if (key.isPresent()) {
      entries.add(entry);
    }
    return entry;
  }

  private synchronized void release(Entry entry) {
    if (--entry.users > 0) {
      return;
    }

    if (!entries.contains(entry)) {
      entry.free();
    } else if (entry.key.orElseThrow().owner() instanceof FitScope scope) {
      if (scope.isClosed()) {
        evict(scope);
      }
    } else {
      // The timer holds only a number, so that it does not keep an evicted query alive.
      long number = ++releases;
      entry.lastRelease = number;
      CompletableFuture.delayedExecutor(entry.idleNanos, TimeUnit.NANOSECONDS, EVICTIONS)
          .execute(() -> expire(other -> other.users == 0 && other.lastRelease == number));
    }
  }

  /** Removes rows whose time is over. The last of them ends the shortage of memory. */
  private synchronized void expire(Predicate<Entry> which) {
    remove(which);
    crowded &= !entries.isEmpty();
  }

  /** Frees all rows that no fit is using, and returns whether there were any. */
  private synchronized boolean evictUnused() {
    boolean any = entries.stream().anyMatch(entry -> entry.users == 0);
    remove(entry -> entry.users == 0);
    crowded |= any;
    return any;
  }

  /** It frees under the lock, so that a fit that finds nothing to evict does have the memory. */
  private synchronized void remove(Predicate<Entry> which) {
    List<Entry> removed = entries.stream().filter(which).toList();
    entries.removeAll(removed);
    removed.stream().filter(entry -> entry.users == 0).forEach(Entry::free);
  }

  /** One source's resident rows. Each fit that opened them closes them once. */
  public final class Entry implements AutoCloseable {
    private final RowSource source;
    private final Optional<RowCacheKey> key;
    private volatile @Nullable SummarizedData<RowStats> data;
    private volatile long idleNanos = MIN_IDLE.toNanos();

    // Guarded by the cache's lock.
    private int users = 1;
    private long lastRelease;

    private Entry(RowSource source, Optional<RowCacheKey> key) {
      this.source = source;
      this.key = key;
    }

    /** Returns the rows. The first call loads them, while those of other fits wait. */
    public synchronized SummarizedData<RowStats> data() {
      SummarizedData<RowStats> loaded = data;
      if (loaded == null) {
        long start = System.nanoTime();
        loaded = load();
        long wanted = IDLE_PER_LOAD_TIME * (System.nanoTime() - start);
        idleNanos = Math.max(MIN_IDLE.toNanos(), Math.min(MAX_IDLE.toNanos(), wanted));
        data = loaded;
      }
      return loaded;
    }

    /** Returns a sentence on how a source that opened these rows came by them. */
    public String origin(RowSource opener) {
      return opener.equals(source)
          ? source.path()
          : "It shared them with an earlier fit of " + source.estimator() + ".";
    }

    /** Runs some work. If that lacks device memory, it evicts unused rows and runs it once more. */
    public <R> R retryAfterEviction(Supplier<R> work) {
      try {
        return work.get();
      } catch (OutOfDeviceMemoryException e) {
        if (!evictUnused()) {
          throw e;
        }
        return work.get();
      }
    }

    @Override
    public void close() {
      release(this);
    }

    /** To load again costs less than to stream spilled rows in every pass. */
    private SummarizedData<RowStats> load() {
      SummarizedData<RowStats> first = retryAfterEviction(source::load);
      if (!first.hasSpilled() || !evictUnused()) {
        return first;
      }
      first.close();
      return source.load();
    }

    private void free() {
      SummarizedData<RowStats> loaded = data;
      if (loaded != null) {
        loaded.close();
      }
    }
  }
}
