package dev.lockstep.internal.device;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.util.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compiles a device's kernels and loads its BLAS before a task asks. Both use only the host, so
 * they can run beside a collective. Thread safe.
 */
public final class Preloader {
  private static final Logger LOG = LoggerFactory.getLogger(Preloader.class);
  private static final int THREADS =
      Math.max(2, Math.min(8, Runtime.getRuntime().availableProcessors() / 3));
  private static final int MAX_KERNELS = 256;
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(5);

  private final DeviceDriver driver;
  private final ExecutorService threads = newThreads();

  @GuardedBy("this")
  private final Map<KernelSource, CompletableFuture<Supplier<DeviceFunction>>> kernels =
      new HashMap<>();

  @GuardedBy("this")
  private boolean askedForBlas;

  Preloader(DeviceDriver driver) {
    this.driver = driver;
  }

  public synchronized void startKernel(KernelSource source) {
    if (!threads.isShutdown() && kernels.size() < MAX_KERNELS) {
      kernels.computeIfAbsent(
          source, unused -> CompletableFuture.supplyAsync(() -> driver.compile(source), threads));
    }
  }

  /** A failure is dropped, since the task that needs BLAS will meet it again. */
  public synchronized void startBlas() {
    if (!threads.isShutdown() && !askedForBlas) {
      askedForBlas = true;
      CompletableFuture<?> unused = CompletableFuture.supplyAsync(driver::blas, threads);
    }
  }

  /**
   * Is {@link DeviceDriver#compile}. After a failure it compiles again, to throw on this thread.
   */
  public Supplier<DeviceFunction> compile(KernelSource source) {
    CompletableFuture<Supplier<DeviceFunction>> started;
    synchronized (this) {
      started = kernels.get(source);
    }
    boolean compiled = started != null && started.handle((load, error) -> error == null).join();
    return started != null && compiled ? started.join() : driver.compile(source);
  }

  /** It waits for what is running, since a process can crash if it exits inside the compiler. */
  void close() {
    synchronized (this) {
      threads.shutdownNow();
      kernels.values().forEach(kernel -> kernel.cancel(false));
    }
    try {
      if (!threads.awaitTermination(CLOSE_LIMIT.toNanos(), TimeUnit.NANOSECONDS)) {
        LOG.warn("A kernel is still compiling as its device closes.");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static ExecutorService newThreads() {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            work -> Threads.create("preload", work));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
