package dev.lockstep.internal.rocm;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.cuda.FakeNccl;
import dev.lockstep.internal.gpu.api.NcclConfig;
import dev.lockstep.internal.rocm.jna.Rccl;

/** A fake RCCL 2.27.7, on the fake NCCL. */
record FakeRccl(FakeNccl nccl) implements Rccl {
  @Override
  public String ncclGetErrorString(int result) {
    return "RCCL's own words";
  }

  @Override
  public String ncclGetLastError(long comm) {
    return "";
  }

  @Override
  public int ncclGetVersion(int[] version) {
    version[0] = 22707;
    return 0;
  }

  @Override
  public int ncclGetUniqueId(byte[] id) {
    return nccl.ncclGetUniqueId(id);
  }

  @Override
  public int ncclCommInitRankConfig(
      long[] comm, int size, ncclUniqueId id, int rank, ncclConfig_t config) {
    return nccl.ncclCommInitRankConfig(comm, size, id.internal, rank, read(config));
  }

  @Override
  public int ncclCommSplit(long comm, int color, int key, long result, ncclConfig_t config) {
    return nccl.ncclCommSplit(comm, color, key, result, read(config));
  }

  @Override
  public int ncclCommGetAsyncError(long comm, int[] error) {
    return FakeHip.narrow(error, out -> nccl.ncclCommGetAsyncError(out, comm));
  }

  @Override
  public int ncclCommWindowRegister(long comm, long address, long bytes, long result, int flags) {
    return nccl.ncclCommWindowRegister(comm, address, bytes, result);
  }

  @Override
  public int ncclCommAbort(long comm) {
    return nccl.ncclCommAbort(comm);
  }

  @Override
  public int ncclAllReduce(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return nccl.ncclAllReduce(input, output, count, type, op, comm, stream);
  }

  @Override
  public int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return nccl.ncclBroadcast(input, output, count, type, root, comm, stream);
  }

  @Override
  public int ncclReduce(
      long input, long output, long count, int type, int op, int root, long comm, long stream) {
    return nccl.ncclReduce(input, output, count, type, op, root, comm, stream);
  }

  @Override
  public int ncclAllGather(long input, long output, long count, int type, long comm, long stream) {
    return nccl.ncclAllGather(input, output, count, type, comm, stream);
  }

  @Override
  public int ncclReduceScatter(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return nccl.ncclReduceScatter(input, output, count, type, op, comm, stream);
  }

  @Override
  public int ncclSend(long input, long count, int type, int peer, long comm, long stream) {
    return nccl.ncclSend(input, count, type, peer, comm, stream);
  }

  @Override
  public int ncclRecv(long output, long count, int type, int peer, long comm, long stream) {
    return nccl.ncclRecv(output, count, type, peer, comm, stream);
  }

  @Override
  public int ncclGroupStart() {
    return nccl.ncclGroupStart();
  }

  @Override
  public int ncclGroupEnd() {
    return nccl.ncclGroupEnd();
  }

  @Override
  public int ncclMemAlloc(long[] address, long bytes) {
    return nccl.ncclMemAlloc(address, bytes);
  }

  @Override
  public int ncclMemFree(long address) {
    return nccl.ncclMemFree(address);
  }

  @Override
  public int ncclCommWindowDeregister(long comm, long window) {
    return nccl.ncclCommWindowDeregister(comm, window);
  }

  private static NcclConfig read(ncclConfig_t config) {
    return new NcclConfig(
        Options.DEFAULTS.with("blocking", Boolean.toString(config.blocking != 0)), config.version);
  }
}
