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
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.BackendComm;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.OffHeap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An NCCL communicator and its splits. They are non-blocking, since only then can set-up and the
 * first connections be abandoned when a peer never arrives.
 *
 * <p>No thread may be inside NCCL during an abort, so each NCCL call holds this object's monitor.
 * No thread holds it while it waits.
 */
public final class NcclCommFamily implements CommFamily {
  private final GpuContext context;
  private final GpuLibraries libraries;
  private final NcclApi nccl;
  private final GpuStream stream;
  private final Peers peers;
  private final String otherHolder;

  /** The first communicator, and then its splits. */
  private final List<Long> comms = new ArrayList<>();

  /** Native memory for a handle that NCCL writes later, so it lasts until the abort. */
  private final long result = OffHeap.allocate(Long.BYTES);

  private final long[] state = new long[1];
  private String lastCall = "ncclCommInitRankConfig";
  private boolean splitting;
  private boolean aborted;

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
    IntSupplier init =
        () -> {
          int code = nccl.ncclCommInitRankConfig(comm, peers.size(), id, peers.rank(), config);
          if (comm[0] != 0) {
            comms.add(comm[0]); // Even after a failure, it needs an abort.
          }
          return code;
        };
    context.run(() -> call("ncclCommInitRankConfig", policy, "NCCL to connect the ranks", init));
    return new Comm(comm[0], peers.rank(), peers.size(), config);
  }

  @Override
  public void checkHealth() {
    boolean unused = isInProgress();
  }

  /**
   * Aborts even healthy communicators, since ncclCommDestroy can wait for peers with no deadline.
   * All are aborted in one NCCL group, because freeing one communicator waits for the GPU, where
   * another's kernel may be stuck.
   */
  @Override
  public void abort() {
    synchronized (this) {
      aborted = true;
    }
    Cleanup.all(
        () -> abortTogether(comms),
        () -> {
          long unclaimed = splitting ? OffHeap.getLong(result) : 0;
          OffHeap.free(result);
          abortTogether(unclaimed == 0 ? List.of() : List.of(unclaimed));
        });
  }

  private void abortTogether(List<Long> handles) {
    if (handles.isEmpty()) {
      return;
    }
    List<Runnable> aborts = new ArrayList<>();
    handles.forEach(
        handle -> aborts.add(0, () -> accept(nccl.ncclCommAbort(handle), "ncclCommAbort")));
    context.release(
        () -> {
          int started = nccl.ncclGroupStart();
          aborts.add(
              () ->
                  accept(
                      started == NcclApi.SUCCESS ? nccl.ncclGroupEnd() : started,
                      started == NcclApi.SUCCESS ? "ncclGroupEnd" : "ncclGroupStart"));
          Cleanup.all(aborts);
        });
  }

  /** Returns once NCCL has queued the work. Nothing else may touch the stream before that. */
  private void call(String name, WaitPolicy policy, Object what, IntSupplier call) {
    synchronized (this) {
      checkNotAborted();
      lastCall = name;
      if (!inProgress(call.getAsInt(), name)) {
        return;
      }
    }
    awaitReady(policy.start(what));
  }

  private void awaitReady(Wait wait) {
    while (isInProgress()) {
      wait.pause();
    }
  }

  private synchronized boolean isInProgress() {
    checkNotAborted();
    boolean busy = false;
    for (long comm : comms) {
      libraries.checkNccl(nccl.ncclCommGetAsyncError(state, comm), "ncclCommGetAsyncError");
      busy |= inProgress((int) state[0], lastCall);
    }
    return busy;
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

  private void checkNotAborted() {
    if (aborted) {
      throw new BackendException("the communicator was aborted.");
    }
  }

  private byte[] newUniqueId() {
    byte[] id = new byte[NcclApi.UNIQUE_ID_BYTES];
    context.run(() -> libraries.checkNccl(nccl.ncclGetUniqueId(id), "ncclGetUniqueId"));
    return id;
  }

  /** Makes a call that writes a handle later, and returns that. */
  private long callForHandle(String name, WaitPolicy policy, Object what, IntSupplier call) {
    IntSupplier cleared =
        () -> {
          OffHeap.zero(result, Long.BYTES);
          splitting = name.equals("ncclCommSplit");
          return call.getAsInt();
        };
    context.run(
        () -> {
          call(name, policy, what, cleared);
          awaitReady(policy.start(what)); // These calls return success while still in progress.
        });
    synchronized (this) {
      checkNotAborted();
      long handle = OffHeap.getLong(result);
      if (splitting && handle != 0) {
        comms.add(handle);
      }
      splitting = false;
      return handle;
    }
  }

  private final class Comm implements BackendComm {
    private final long handle;
    private final int rank;
    private final NcclPrimitives primitives;
    private boolean needsWindow;

    Comm(long handle, int rank, int size, NcclConfig config) {
      this.handle = handle;
      this.rank = rank;
      this.needsWindow = config.number(ConfigField.CTA_POLICY) == NcclConfig.code(CtaPolicy.ZERO);
      this.primitives = new NcclPrimitives(nccl, handle, size, stream.address(), this::checkQueued);
    }

    @Override
    public void launch(Consumer<CollectivePrimitives> batch, WaitPolicy policy, Object call) {
      stream.submit(() -> call("ncclGroupEnd", policy, call, () -> group(batch)));
    }

    @Override
    public @Nullable BackendComm split(
        List<Integer> members, Options options, WaitPolicy policy, Object call) {
      NcclConfig config = libraries.ncclConfig(options);
      int color = members.isEmpty() ? NcclApi.NO_COLOR : members.get(0);
      int key = members.indexOf(rank);
      long child =
          callForHandle(
              "ncclCommSplit",
              policy,
              call,
              () -> nccl.ncclCommSplit(handle, color, key, result, config));
      if (members.isEmpty()) {
        return null;
      }
      if (child == 0) {
        throw new BackendException(
            "ncclCommSplit ended without a communicator. Set NCCL_DEBUG=WARN to see why.");
      }
      context.run(() -> awaitReady(policy.start(call)));
      return new Comm(child, key, members.size(), config);
    }

    @Override
    public Runnable register(long address, long bytes, WaitPolicy policy, Object call) {
      needsWindow = false;
      long window =
          callForHandle(
              "ncclCommWindowRegister",
              policy,
              call,
              () -> nccl.ncclCommWindowRegister(handle, address, bytes, result));
      return () -> {
        synchronized (NcclCommFamily.this) {
          if (!aborted && window != 0) {
            context.release(
                () ->
                    accept(
                        nccl.ncclCommWindowDeregister(handle, window), "ncclCommWindowDeregister"));
          }
        }
      };
    }

    /**
     * Makes the calls in an NCCL group. An open group belongs to the thread, so it must end even if
     * a call in it fails.
     */
    private int group(Consumer<CollectivePrimitives> batch) {
      accept(nccl.ncclGroupStart(), "ncclGroupStart");
      try {
        batch.accept(primitives);
      } catch (RuntimeException e) {
        Cleanup.after(e, () -> accept(nccl.ncclGroupEnd(), "ncclGroupEnd"));
        throw e;
      }
      int ended = nccl.ncclGroupEnd();
      return inProgress(ended, "ncclGroupEnd") ? ended : NcclApi.SUCCESS;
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
