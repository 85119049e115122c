package dev.lockstep.internal.gpu.comm;

import dev.lockstep.CtaPolicy;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.gpu.api.NcclConfig;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuGraph;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.BackendComm;
import dev.lockstep.internal.spi.comm.BackendGraph;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An NCCL communicator with its splits and graphs.
 *
 * <p>They are blocking by default, since in non-blocking mode NCCL starts a thread for each launch.
 * A blocking launch returns once its kernel is queued, and waits for peers only if it must connect
 * to them. Each such wait in NCCL ends with an abort, which {@link #abort} can start while a thread
 * is inside. Making a communicator or a window always waits, so that runs on a thread of its own.
 */
public final class NcclCommFamily implements CommFamily {
  /** How long an abort lets a call go on. One that takes longer is waiting for something. */
  private static final Duration CALL_TIME = Duration.ofMillis(250);

  private final GpuContext context;
  private final GpuLibraries libraries;
  private final NcclApi nccl;
  private final GpuStream stream;
  private final Peers peers;
  private final String otherHolder;

  /** The first communicator, and then its splits. */
  private final List<Long> comms = new CopyOnWriteArrayList<>();

  private final NcclLock lock = new NcclLock();
  private final Set<GpuGraph> graphs = new HashSet<>();

  /** Native memory for a handle that NCCL writes later, so it lasts until the abort. */
  private final long result = OffHeap.allocate(Long.BYTES);

  private final long[] state = new long[1];
  private String lastCall = "ncclCommInitRankConfig";
  private boolean splitting;

  public NcclCommFamily(GpuContext context, GpuStream stream, Peers peers, String otherHolder) {
    this.context = context;
    this.libraries = context.libraries();
    this.nccl = libraries.nccl();
    this.stream = stream;
    this.peers = peers;
    this.otherHolder = otherHolder;
  }

  @Override
  public BackendComm connect(Options options, WaitPolicy policy) {
    NcclConfig config = libraries.ncclConfig(options);
    byte[] id = peers.fromRankZero().apply(this::newUniqueId, policy);
    long[] comm = new long[1];
    // The group gives us the handle before NCCL starts to wait, so that the wait can be aborted.
    Runnable init =
        () -> {
          int code = nccl.ncclCommInitRankConfig(comm, peers.size(), id, peers.rank(), config);
          if (comm[0] != 0) {
            comms.add(comm[0]); // Even after a failure, it needs an abort.
          }
          boolean unused = inProgress(code, lastCall);
        };
    callOnOwnThread(policy.start("NCCL to connect the ranks"), () -> group(init));
    return new Comm(comm[0], peers.rank(), peers.size(), config);
  }

  @Override
  public void checkHealth() {
    boolean unused = isInProgress();
  }

  @Override
  public void checkLaunch() {
    lock.checkDeadline();
  }

  @Override
  public BackendGraph capture(Runnable steps) {
    GpuGraph graph =
        lock.get(
            () -> {
              GpuGraph captured = GpuGraph.capture(context, stream, steps);
              graphs.add(captured);
              return captured;
            });
    return new BackendGraph() {
      @Override
      public void launch(WaitPolicy policy, Object what) {
        lock.get(
            policy.start(what),
            () -> {
              lastCall = "NCCL, in a graph,";
              graph.launch();
              return true;
            });
      }

      @Override
      public void close() {
        lock.runUnlessClosed(
            () -> {
              graphs.remove(graph);
              graph.destroy();
            });
      }
    };
  }

  /**
   * Aborts even healthy communicators, since ncclCommDestroy can wait for peers with no deadline.
   *
   * <p>In a group, ncclCommAbort only tells a communicator's waits and kernels to stop, and the
   * group's end frees it. Between the two, a thread that is blocked in NCCL comes out, and the
   * graphs are destroyed, for which NCCL would wait. One group takes all the communicators, because
   * freeing one waits for the GPU, where another's kernel may be stuck.
   */
  @Override
  public void abort() {
    Cleanup.all(
        () ->
            abortInGroup(
                this::stopAll,
                () -> Cleanup.all(graphs.stream().<Runnable>map(graph -> graph::destroy).toList())),
        () -> {
          long unclaimed = splitting ? OffHeap.getLong(result) : 0;
          OffHeap.free(result);
          if (unclaimed != 0) {
            abortInGroup(() -> stop(unclaimed), () -> {});
          }
        });
  }

  /** Tells every communicator to stop, and returns once no thread is inside NCCL. */
  private void stopAll() {
    List<Runnable> failures = new ArrayList<>();
    int stopped = 0;
    for (boolean outside = false; !outside; ) {
      // A handle that arrives during the wait gets its own time, as its call may not be blocked.
      int known = comms.size();
      outside = lock.close(CALL_TIME);
      for (int end = outside ? comms.size() : known; stopped < end; stopped++) {
        int code = nccl.ncclCommAbort(comms.get(stopped));
        failures.add(() -> accept(code, "ncclCommAbort"));
      }
    }
    Cleanup.all(failures);
  }

  private void stop(long comm) {
    accept(nccl.ncclCommAbort(comm), "ncclCommAbort");
  }

  private void abortInGroup(Runnable stop, Runnable beforeFreeing) {
    context.release(
        () -> {
          int started = nccl.ncclGroupStart();
          Cleanup.all(
              stop,
              beforeFreeing,
              () ->
                  accept(
                      started == NcclApi.SUCCESS ? nccl.ncclGroupEnd() : started,
                      started == NcclApi.SUCCESS ? "ncclGroupEnd" : "ncclGroupStart"));
        });
  }

  /**
   * Makes calls in an NCCL group, and returns whether they are still in progress. An open group
   * belongs to the thread, so it must end even if a call in it fails.
   */
  private boolean group(Runnable calls) {
    accept(nccl.ncclGroupStart(), "ncclGroupStart");
    try {
      calls.run();
    } catch (RuntimeException e) {
      Cleanup.after(e, () -> accept(nccl.ncclGroupEnd(), "ncclGroupEnd"));
      throw e;
    }
    int ended = nccl.ncclGroupEnd();
    return ended != NcclApi.SUCCESS && inProgress(ended, lastCall + "'s ncclGroupEnd");
  }

  /** Makes a call that waits for the peers, and returns once it is complete. */
  private void callOnOwnThread(Wait wait, Runnable call) {
    CompletableFuture<Boolean> made =
        CompletableFuture.supplyAsync(
            () ->
                lock.get(
                    () -> {
                      context.run(call);
                      return true;
                    }),
            body -> Threads.start("nccl-setup", body));
    while (!made.isDone()) {
      wait.pause();
    }
    try {
      made.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    // In non-blocking mode, some of these calls return success while still in progress.
    context.run(() -> awaitReady(wait));
  }

  private void awaitReady(Wait wait) {
    while (isInProgress()) {
      wait.pause();
    }
  }

  private boolean isInProgress() {
    return lock.get(
        () -> {
          boolean busy = false;
          for (long comm : comms) {
            libraries.checkNccl(nccl.ncclCommGetAsyncError(state, comm), "ncclCommGetAsyncError");
            busy |= inProgress((int) state[0], lastCall);
          }
          return busy;
        });
  }

  private boolean inProgress(int code, String name) {
    try {
      accept(code, name);
    } catch (BackendException e) {
      throw code == NcclApi.REMOTE_ERROR
          ? e.asLoss()
          : GpuLibraries.explainOutOfMemory(e, otherHolder);
    }
    return code == NcclApi.IN_PROGRESS;
  }

  private void accept(int code, String name) {
    libraries.checkNccl(code == NcclApi.IN_PROGRESS ? NcclApi.SUCCESS : code, name);
  }

  private byte[] newUniqueId() {
    byte[] id = new byte[NcclApi.UNIQUE_ID_BYTES];
    context.run(() -> libraries.checkNccl(nccl.ncclGetUniqueId(id), "ncclGetUniqueId"));
    return id;
  }

  /** Makes a call that writes a handle to {@link #result}, and returns that. */
  private long callForHandle(String name, Wait wait, IntSupplier call) {
    callOnOwnThread(
        wait,
        () -> {
          OffHeap.zero(result, Long.BYTES);
          splitting = name.equals("ncclCommSplit");
          lastCall = name;
          boolean unused = inProgress(call.getAsInt(), name);
        });
    return lock.get(
        () -> {
          long handle = OffHeap.getLong(result);
          if (splitting && handle != 0) {
            comms.add(handle);
          }
          splitting = false;
          return handle;
        });
  }

  private final class Comm implements BackendComm {
    private final long handle;
    private final int rank;
    private final NcclConfig config;
    private final NcclPrimitives primitives;
    private boolean needsWindow;

    Comm(long handle, int rank, int size, NcclConfig config) {
      this.handle = handle;
      this.rank = rank;
      this.needsWindow = config.number(ConfigField.CTA_POLICY) == NcclConfig.code(CtaPolicy.ZERO);
      this.config = config;
      this.primitives =
          new NcclPrimitives(
              nccl,
              handle,
              rank,
              size,
              stream.address(),
              libraries.hasAllToAll(),
              this::checkQueued);
    }

    @Override
    public void launch(Consumer<CollectivePrimitives> batch, WaitPolicy policy, Object call) {
      stream.submit(
          () -> {
            Wait wait = policy.start(call);
            if (lock.get(wait, () -> group(() -> batch.accept(primitives)))) {
              awaitReady(wait); // Nothing else may touch the stream until NCCL has queued the work.
            }
          });
    }

    @Override
    public void checkCapturable() {
      libraries.checkGraphsMix(config);
    }

    @Override
    public @Nullable BackendComm split(
        List<Integer> members, Options options, WaitPolicy policy, Object call) {
      NcclConfig own = libraries.ncclConfig(options);
      int color = members.isEmpty() ? NcclApi.NO_COLOR : members.get(0);
      int key = members.indexOf(rank);
      long child =
          callForHandle(
              "ncclCommSplit",
              policy.start(call),
              () -> nccl.ncclCommSplit(handle, color, key, result, own));
      if (members.isEmpty()) {
        return null;
      }
      if (child == 0) {
        throw new BackendException(
            "ncclCommSplit ended without a communicator. Set NCCL_DEBUG=WARN to see why.");
      }
      context.run(() -> awaitReady(policy.start(call)));
      return new Comm(child, key, members.size(), own);
    }

    @Override
    public Runnable register(long address, long bytes, WaitPolicy policy, Object call) {
      needsWindow = false;
      long window =
          callForHandle(
              "ncclCommWindowRegister",
              policy.start(call),
              () -> nccl.ncclCommWindowRegister(handle, address, bytes, result));
      Runnable deregister =
          () -> accept(nccl.ncclCommWindowDeregister(handle, window), "ncclCommWindowDeregister");
      return window == 0 ? () -> {} : () -> lock.runUnlessClosed(() -> context.release(deregister));
    }

    private void checkQueued(String name, int code) {
      lastCall = name;
      boolean unused = inProgress(code, name);
      if (needsWindow && name.equals("ncclAllGather")) {
        needsWindow = false;
        Warnings.noEffect(
            ConfigField.CTA_POLICY.setting(),
            "as zero unless the buffers come from allocateWindow()");
      }
    }
  }
}
