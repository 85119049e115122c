package dev.lockstep.internal.ml.ops;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;

/** The threads on which a rank works with its share of the executor's cores. */
public final class Workers implements AutoCloseable {
  private final int cores;
  private final Runnable checkAlive;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          new BasicThreadFactory.Builder()
              .namingPattern("lockstep-arithmetic")
              .daemon(true)
              .build());

  /** {@code checkAlive} throws, on any thread, once the task is to stop. */
  public Workers(int cores, Runnable checkAlive) {
    this.cores = cores;
    this.checkAlive = checkAlive;
  }

  public int cores() {
    return cores;
  }

  public void checkAlive() {
    checkAlive.run();
  }

  /** It waits for every thread, whatever happens: their memory may be freed once it returns. */
  public void inParallel(int workers, IntConsumer work) {
    List<CompletableFuture<Void>> others = new ArrayList<>();
    try {
      for (int worker = 1; worker < workers; worker++) {
        int own = worker;
        others.add(CompletableFuture.runAsync(() -> work.accept(own), threads));
      }
      work.accept(0);
    } finally {
      others.forEach(other -> other.exceptionally(failure -> null).join());
    }
    others.forEach(CompletableFuture::join);
  }

  /** Gives each of so many items to whichever thread is free. */
  public void forEach(int items, IntConsumer work) {
    AtomicInteger next = new AtomicInteger();
    inParallel(
        Math.min(cores, items),
        worker -> {
          for (int item = next.getAndIncrement(); item < items; item = next.getAndIncrement()) {
            checkAlive();
            work.accept(item);
          }
        });
  }

  @Override
  public void close() {
    threads.shutdown();
  }
}
