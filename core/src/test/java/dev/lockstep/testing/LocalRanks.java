package dev.lockstep.testing;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.bootstrap.Bootstrap;
import dev.lockstep.internal.bootstrap.ExecutorRuntime;
import dev.lockstep.internal.bootstrap.RankLifecycle;
import dev.lockstep.internal.comm.DeviceRegistry;
import dev.lockstep.internal.comm.DriverClient;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.comm.Rendezvous;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.cpu.CpuBackend;
import dev.lockstep.internal.metrics.Observer;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.internal.util.Cleanup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Ranks as threads, each on an executor of its own that keeps its devices from job to job. */
public final class LocalRanks implements Ranks, AutoCloseable {
  public static final String HOST = "127.0.0.1";

  /** The executors' clock, which decides when a pool is idle. */
  public final AtomicLong now = new AtomicLong();

  /** Whether Spark has killed the tasks. */
  public final AtomicBoolean killed = new AtomicBoolean();

  /** Rounds of the rendezvous so far. */
  public final AtomicInteger rounds = new AtomicInteger();

  private final Backend backend;
  private final List<ExecutorRuntime> executors = new ArrayList<>();
  private final List<RankMetrics> allMetrics = new CopyOnWriteArrayList<>();
  private final Observer observer =
      new Observer() {
        @Override
        public void ended(RankMetrics metrics) {
          allMetrics.add(metrics);
        }
      };
  private final AtomicInteger stages = new AtomicInteger();
  private IntFunction<String> addressOf = Integer::toString;
  private Map<String, String> conf = Map.of();
  private boolean oneExecutor;

  public LocalRanks(Backend backend, int size) {
    this.backend = backend;
    IntStream.range(0, size).forEach(rank -> executors.add(new ExecutorRuntime(now::get)));
  }

  public static LocalRanks onCpu(int size) {
    return new LocalRanks(new CpuBackend(), size);
  }

  /** Sets which GPU Spark assigns to each rank. */
  public LocalRanks assign(IntFunction<String> gpuOfRank) {
    addressOf = gpuOfRank;
    return this;
  }

  /** Gives all ranks the same executor's name. */
  public LocalRanks inOneExecutor() {
    oneExecutor = true;
    return this;
  }

  public LocalRanks sparkConf(Map<String, String> settings) {
    conf = settings;
    return this;
  }

  public Backend implementation() {
    return backend;
  }

  public DeviceRegistry executor(int rank) {
    return executors.get(rank).devices();
  }

  public ResidentStore store(int rank) {
    return executors.get(rank).store();
  }

  public void stopExecutor(int rank) {
    executors.get(rank).close();
  }

  /** Puts a new executor in the place of one that has shut down. */
  public void replaceExecutor(int rank) {
    executors.set(rank, new ExecutorRuntime(now::get)).close();
  }

  @Override
  public int size() {
    return executors.size();
  }

  @Override
  public String backend() {
    return backend.name();
  }

  /** As in Spark, the first task to fail gets the others killed, and its error is the job's. */
  @Override
  public <R> List<R> run(Map<String, String> options, Body<R> body) {
    AtomicReference<Throwable> first = new AtomicReference<>();
    List<CompletableFuture<R>> tasks = start(options, () -> first.get() != null, body);
    CompletableFuture.allOf(
            tasks.stream()
                .map(task -> task.handle((result, error) -> first.compareAndSet(null, error)))
                .toArray(CompletableFuture<?>[]::new))
        .join();
    if (first.get() instanceof LockstepException failure) {
      throw failure;
    } else if (first.get() != null) {
      throw new LockstepException("A task threw " + first.get(), first.get());
    }
    return tasks.stream().map(CompletableFuture::join).toList();
  }

  /** Starts tasks that no one kills when another fails, so each must find that out itself. */
  public <R> List<CompletableFuture<R>> start(Map<String, String> options, Body<R> body) {
    return start(options, () -> false, body);
  }

  /** Returns what each rank threw, or null for one that succeeded. */
  public List<Throwable> failures(Map<String, String> options, Check check) {
    return start(
            options,
            comm -> {
              check.call(comm);
              return true;
            })
        .stream()
        .map(task -> task.handle((result, error) -> error).join())
        .toList();
  }

  @Override
  public void close() {
    Cleanup.all(executors.stream().<Runnable>map(executor -> executor::close).toList());
  }

  private <R> List<CompletableFuture<R>> start(
      Map<String, String> given, BooleanSupplier stageFailed, Body<R> body) {
    Options options = Options.DEFAULTS.with("timeout", "60s");
    for (Map.Entry<String, String> option : given.entrySet()) {
      options = options.with(option.getKey(), option.getValue());
    }
    String stage = Integer.toString(stages.incrementAndGet());
    Map<Integer, Map<Integer, String>> board = new ConcurrentHashMap<>();
    List<CompletableFuture<R>> tasks = new ArrayList<>();
    for (int rank = 0; rank < size(); rank++) {
      DeviceRequest device =
          new DeviceRequest(
              addressOf.apply(rank), true, HOST, options, key -> conf.getOrDefault(key, ""));
      RankSpec spec =
          new RankSpec(
              rank,
              size(),
              oneExecutor ? "e" : "e" + rank,
              stage,
              "threads",
              backend,
              device,
              new JavaCodec(),
              new DriverClient.None(0),
              observer,
              () -> killed.get() || stageFailed.getAsBoolean());
      CompletableFuture<R> task = new CompletableFuture<>();
      new Thread(() -> runTask(spec, rendezvous(board, spec.rank()), body, task), "rank-" + rank)
          .start();
      tasks.add(task);
    }
    return tasks;
  }

  private <R> void runTask(
      RankSpec spec, Rendezvous rendezvous, Body<R> body, CompletableFuture<R> task) {
    RankLifecycle lifecycle = null;
    try {
      lifecycle = Bootstrap.join(spec, executor(spec.rank()), rendezvous);
      R result = body.call(lifecycle.communicator());
      lifecycle.finish();
      task.complete(result);
    } catch (Throwable e) {
      task.completeExceptionally(lifecycle == null ? e : lifecycle.abandon(e));
    }
  }

  private Rendezvous rendezvous(Map<Integer, Map<Integer, String>> board, int rank) {
    AtomicInteger round = new AtomicInteger();
    return (message, wait) -> {
      Map<Integer, String> posted =
          board.computeIfAbsent(round.incrementAndGet(), key -> new ConcurrentHashMap<>());
      posted.put(rank, message);
      if (rank == 0) {
        rounds.incrementAndGet();
      }
      while (posted.size() < size()) {
        wait.sleep(Duration.ofMillis(1));
      }
      return List.copyOf(new TreeMap<>(posted).values());
    };
  }

  /** Returns the metrics of the tasks that have ended. */
  public List<RankMetrics> allMetrics() {
    return List.copyOf(allMetrics);
  }
}
