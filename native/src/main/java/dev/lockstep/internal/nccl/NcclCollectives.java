package dev.lockstep.internal.nccl;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.Peers;
import java.util.function.IntSupplier;

/**
 * A non-blocking NCCL communicator: the only kind whose set-up and first connections can be given
 * up when a peer never comes.
 *
 * <p>No thread may be inside NCCL during an abort, so each NCCL call holds this object's monitor.
 * None holds it while it waits.
 */
final class NcclCollectives implements Collectives {
  private final GpuContext context;
  private final Libraries libraries;
  private final NcclApi nccl;
  private final GpuStream stream;
  private final Peers peers;
  private final String otherHolder;

  /** One element, so that NCCL's handle is kept even if the call that made it fails. */
  private final long[] comm = new long[1];

  private final long[] state = new long[1];
  private String lastCall = "ncclCommInitRankConfig";
  private boolean aborted;

  NcclCollectives(GpuContext context, GpuStream stream, Peers peers, String otherHolder) {
    this.context = context;
    this.libraries = context.libraries();
    this.nccl = libraries.nccl();
    this.stream = stream;
    this.peers = peers;
    this.otherHolder = otherHolder;
  }

  @Override
  public void connect(Watch watch) {
    byte[] id = peers.fromRankZero().apply(this::newUniqueId, watch);
    context.run(
        () ->
            call(
                "ncclCommInitRankConfig",
                watch,
                "NCCL to connect the ranks",
                () ->
                    nccl.ncclCommInitRankConfig(
                        comm, peers.size(), id, peers.rank(), libraries.ncclVersion())));
  }

  @Override
  public void allReduce(
      long input,
      long output,
      long count,
      ElementType type,
      ReduceOp op,
      Watch watch,
      Object call) {
    stream.submit(
        () ->
            call(
                "ncclAllReduce",
                watch,
                call,
                () ->
                    nccl.ncclAllReduce(
                        input, output, count, code(type), code(op), comm[0], stream.handle())));
  }

  @Override
  public void broadcast(long address, long bytes, int root, Watch watch, Object call) {
    stream.submit(
        () ->
            call(
                "ncclBroadcast",
                watch,
                call,
                () ->
                    nccl.ncclBroadcast(
                        address,
                        address,
                        bytes,
                        code(ElementType.INT8),
                        root,
                        comm[0],
                        stream.handle())));
  }

  @Override
  public void checkHealth() {
    boolean unused = isInProgress();
  }

  @Override
  public void abort() {
    long handle;
    synchronized (this) {
      aborted = true;
      handle = comm[0];
    }
    // Even a healthy one is aborted: ncclCommDestroy can wait for peers, with no deadline.
    if (handle != 0) {
      context.release(() -> libraries.checkNccl(nccl.ncclCommAbort(handle), "ncclCommAbort"));
    }
  }

  /** Returns once NCCL has queued the work. Nothing else may touch the stream before that. */
  private void call(String name, Watch watch, Object what, IntSupplier call) {
    synchronized (this) {
      checkNotAborted();
      lastCall = name;
      if (!inProgress(call.getAsInt())) {
        return;
      }
    }
    Wait wait = watch.start(what);
    while (isInProgress()) {
      wait.pause();
    }
  }

  private synchronized boolean isInProgress() {
    checkNotAborted();
    libraries.checkNccl(nccl.ncclCommGetAsyncError(state, comm[0]), "ncclCommGetAsyncError");
    return inProgress((int) state[0]);
  }

  private boolean inProgress(int result) {
    if (result == NcclApi.IN_PROGRESS) {
      return true;
    }
    try {
      libraries.checkNccl(result, lastCall);
    } catch (BackendException e) {
      throw GpuDriver.withHolder(e, otherHolder);
    }
    return false;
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

  /** Returns the {@code ncclDataType_t}. */
  static int code(ElementType type) {
    return switch (type) {
      case INT8 -> 0;
      case INT32 -> 2;
      case INT64 -> 4;
      case FLOAT32 -> 7;
      case FLOAT64 -> 8;
    };
  }

  /** Returns the {@code ncclRedOp_t}. */
  static int code(ReduceOp op) {
    return switch (op) {
      case SUM -> 0;
      case PRODUCT -> 1;
      case MAX -> 2;
      case MIN -> 3;
    };
  }
}
