package dev.lockstep.internal.nccl;

import org.bytedeco.cuda.global.nccl;
import org.bytedeco.cuda.nccl.ncclComm;
import org.bytedeco.cuda.nccl.ncclConfig_t;
import org.bytedeco.cuda.nccl.ncclUniqueId;
import org.bytedeco.javacpp.Pointer;

/** {@link NcclApi} over the JavaCPP presets. Calling it loads NCCL. */
final class JavaCppNccl implements NcclApi {
  private static final int CONFIG_MAGIC = 0xcafebeef;
  private static final int UNSET = Integer.MIN_VALUE;

  @Override
  public String describe(int result) {
    String last = nccl.ncclGetLastError(new ncclComm()).getString().strip();
    return nccl.ncclGetErrorString(result).getString()
        + (last.isEmpty() ? "" : "; NCCL says: " + last);
  }

  @Override
  public int ncclGetVersion(long[] out) {
    int[] version = new int[1];
    int result = nccl.ncclGetVersion(version);
    out[0] = version[0];
    return result;
  }

  @Override
  public int ncclGetUniqueId(byte[] out) {
    try (ncclUniqueId id = new ncclUniqueId()) {
      int result = nccl.ncclGetUniqueId(id);
      id.internal().get(out);
      return result;
    }
  }

  @Override
  public int ncclCommInitRankConfig(long[] out, int size, byte[] id, int rank, int version) {
    // NCCL copies both before it returns.
    try (ncclUniqueId uniqueId = new ncclUniqueId();
        ncclConfig_t config = new ncclConfig_t()) {
      uniqueId.internal().put(id);
      initialize(config, version).blocking(0);
      ncclComm comm = new ncclComm();
      return JavaCppCuda.handle(
          nccl.ncclCommInitRankConfig(comm, size, uniqueId, rank, config), comm, out);
    }
  }

  @Override
  public int ncclCommGetAsyncError(long[] out, long comm) {
    int[] state = new int[1];
    int result = nccl.ncclCommGetAsyncError(comm(comm), state);
    out[0] = state[0];
    return result;
  }

  @Override
  public int ncclCommAbort(long comm) {
    return nccl.ncclCommAbort(comm(comm));
  }

  @Override
  public int ncclAllReduce(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return nccl.ncclAllReduce(
        new Address(input),
        new Address(output),
        count,
        type,
        op,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return nccl.ncclBroadcast(
        new Address(input),
        new Address(output),
        count,
        type,
        root,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  /** Does what the macro {@code NCCL_CONFIG_INITIALIZER} does, which the presets lack. */
  private static ncclConfig_t initialize(ncclConfig_t config, int libraryVersion) {
    Pointer.memset(config, 0, config.sizeof());
    return config
        .size(config.sizeof())
        .magic(CONFIG_MAGIC)
        .version(Math.min(libraryVersion, nccl.NCCL_VERSION_CODE))
        .blocking(UNSET)
        .cgaClusterSize(UNSET)
        .minCTAs(UNSET)
        .maxCTAs(UNSET)
        .splitShare(UNSET)
        .trafficClass(UNSET)
        .collnetEnable(UNSET)
        .CTAPolicy(UNSET)
        .shrinkShare(UNSET)
        .nvlsCTAs(UNSET)
        .nChannelsPerNetPeer(UNSET)
        .nvlinkCentricSched(UNSET)
        .graphUsageMode(UNSET)
        .numRmaCtx(UNSET)
        .maxP2pPeers(UNSET)
        .graphStreamOrdering(UNSET);
  }

  private static ncclComm comm(long handle) {
    return new ncclComm(new Address(handle));
  }
}
