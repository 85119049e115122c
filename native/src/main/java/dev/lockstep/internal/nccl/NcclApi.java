package dev.lockstep.internal.nccl;

/** The calls that Lockstep makes to NCCL, in the manner of {@link CudaApi}. */
interface NcclApi {
  int SUCCESS = 0;
  int IN_PROGRESS = 7;
  int UNIQUE_ID_BYTES = 128;

  /** Returns the code's description and NCCL's own last message, which is kept per process. */
  String describe(int result);

  int ncclGetVersion(long[] out);

  int ncclGetUniqueId(byte[] out);

  /** Starts a non-blocking communicator. It may write a handle even if it fails. */
  int ncclCommInitRankConfig(long[] out, int size, byte[] id, int rank, int version);

  int ncclCommGetAsyncError(long[] out, long comm);

  int ncclCommAbort(long comm);

  int ncclAllReduce(long input, long output, long count, int type, int op, long comm, long stream);

  int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream);
}
