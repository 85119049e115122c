package dev.lockstep.internal.gpu.api;

/**
 * The calls that Lockstep makes to NCCL, one method for each. Each returns its {@code
 * ncclResult_t}; handles are longs, and results go to {@code out[0]}.
 */
public interface NcclApi {
  int SUCCESS = 0;
  int REMOTE_ERROR = 6;
  int IN_PROGRESS = 7;
  int UNIQUE_ID_BYTES = 128;
  int NO_COLOR = -1;

  /** Returns the code's description and NCCL's own last message, which is kept per process. */
  String describe(int result);

  int ncclGetVersion(long[] out);

  int ncclGetUniqueId(byte[] out);

  /** Starts a communicator. In a group it writes the handle at once, and may even if it fails. */
  int ncclCommInitRankConfig(long[] out, int size, byte[] id, int rank, NcclConfig config);

  /**
   * Writes the handle to native memory at {@code result}: if not blocking, after it has returned.
   */
  int ncclCommSplit(long comm, int color, int key, long result, NcclConfig config);

  int ncclCommGetAsyncError(long[] out, long comm);

  /** In a group, it only tells all work to stop. The group's end frees the communicator. */
  int ncclCommAbort(long comm);

  int ncclAllReduce(long input, long output, long count, int type, int op, long comm, long stream);

  int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream);

  int ncclReduce(
      long input, long output, long count, int type, int op, int root, long comm, long stream);

  int ncclAllGather(long input, long output, long count, int type, long comm, long stream);

  int ncclReduceScatter(
      long input, long output, long count, int type, int op, long comm, long stream);

  /** Needs {@code GpuLibraries.hasAllToAll}, as do {@link #ncclGather} and {@link #ncclScatter}. */
  int ncclAlltoAll(long input, long output, long count, int type, long comm, long stream);

  int ncclGather(long input, long output, long count, int type, int root, long comm, long stream);

  int ncclScatter(long input, long output, long count, int type, int root, long comm, long stream);

  int ncclSend(long input, long count, int type, int peer, long comm, long stream);

  int ncclRecv(long output, long count, int type, int peer, long comm, long stream);

  int ncclGroupStart();

  int ncclGroupEnd();

  int ncclMemAlloc(long[] out, long bytes);

  int ncclMemFree(long address);

  /** Registers a symmetric window, and writes its handle as {@link #ncclCommSplit} does. */
  int ncclCommWindowRegister(long comm, long address, long bytes, long result);

  int ncclCommWindowDeregister(long comm, long window);
}
