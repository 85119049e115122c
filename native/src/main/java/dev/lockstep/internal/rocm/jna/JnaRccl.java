package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.gpu.api.NcclConfig;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** {@link NcclApi} over RCCL. */
public final class JnaRccl implements NcclApi {
  /**
   * The newest version whose calls this has. All-to-all, gather and scatter are later ones, and so
   * become sends and receives.
   */
  public static final int NEWEST = 22707;

  private final Rccl rccl;

  /** RCCL keeps a communicator's name by address, so these are never freed. */
  private final Map<String, Memory> strings = new ConcurrentHashMap<>();

  public JnaRccl(Rccl rccl) {
    this.rccl = rccl;
  }

  @Override
  public String describe(int result) {
    String last = rccl.ncclGetLastError(0).strip();
    return rccl.ncclGetErrorString(result) + (last.isEmpty() ? "" : "; RCCL says: " + last);
  }

  @Override
  public int ncclGetVersion(long[] out) {
    return NativeCalls.widen(out, rccl::ncclGetVersion);
  }

  @Override
  public int ncclGetUniqueId(byte[] out) {
    return rccl.ncclGetUniqueId(out);
  }

  @Override
  public int ncclCommInitRankConfig(long[] out, int size, byte[] id, int rank, NcclConfig config) {
    Rccl.ncclUniqueId uniqueId = new Rccl.ncclUniqueId();
    uniqueId.internal = id.clone();
    return rccl.ncclCommInitRankConfig(out, size, uniqueId, rank, struct(config));
  }

  @Override
  public int ncclCommSplit(long comm, int color, int key, long result, NcclConfig config) {
    return rccl.ncclCommSplit(comm, color, key, result, struct(config));
  }

  @Override
  public int ncclCommGetAsyncError(long[] out, long comm) {
    return NativeCalls.widen(out, error -> rccl.ncclCommGetAsyncError(comm, error));
  }

  @Override
  public int ncclCommWindowRegister(long comm, long address, long bytes, long result) {
    return rccl.ncclCommWindowRegister(comm, address, bytes, result, Rccl.NCCL_WIN_COLL_SYMMETRIC);
  }

  @Override
  public int ncclCommAbort(long comm) {
    return rccl.ncclCommAbort(comm);
  }

  @Override
  public int ncclAllReduce(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return rccl.ncclAllReduce(input, output, count, type, op, comm, stream);
  }

  @Override
  public int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return rccl.ncclBroadcast(input, output, count, type, root, comm, stream);
  }

  @Override
  public int ncclReduce(
      long input, long output, long count, int type, int op, int root, long comm, long stream) {
    return rccl.ncclReduce(input, output, count, type, op, root, comm, stream);
  }

  @Override
  public int ncclAllGather(long input, long output, long count, int type, long comm, long stream) {
    return rccl.ncclAllGather(input, output, count, type, comm, stream);
  }

  @Override
  public int ncclReduceScatter(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return rccl.ncclReduceScatter(input, output, count, type, op, comm, stream);
  }

  @Override
  public int ncclSend(long input, long count, int type, int peer, long comm, long stream) {
    return rccl.ncclSend(input, count, type, peer, comm, stream);
  }

  @Override
  public int ncclRecv(long output, long count, int type, int peer, long comm, long stream) {
    return rccl.ncclRecv(output, count, type, peer, comm, stream);
  }

  @Override
  public int ncclGroupStart() {
    return rccl.ncclGroupStart();
  }

  @Override
  public int ncclGroupEnd() {
    return rccl.ncclGroupEnd();
  }

  @Override
  public int ncclMemAlloc(long[] out, long bytes) {
    return rccl.ncclMemAlloc(out, bytes);
  }

  @Override
  public int ncclMemFree(long address) {
    return rccl.ncclMemFree(address);
  }

  @Override
  public int ncclCommWindowDeregister(long comm, long window) {
    return rccl.ncclCommWindowDeregister(comm, window);
  }

  @Override
  public int ncclAlltoAll(long input, long output, long count, int type, long comm, long stream) {
    return Rccl.ncclInvalidUsage;
  }

  @Override
  public int ncclGather(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return Rccl.ncclInvalidUsage;
  }

  @Override
  public int ncclScatter(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return Rccl.ncclInvalidUsage;
  }

  private Rccl.ncclConfig_t struct(NcclConfig settings) {
    Rccl.ncclConfig_t config = new Rccl.ncclConfig_t();
    config.size = config.size();
    config.magic = NcclConfig.MAGIC;
    config.version = Math.min(settings.version(), NEWEST);
    config.blocking = settings.number(ConfigField.BLOCKING);
    config.cgaClusterSize = settings.number(ConfigField.CGA_CLUSTER_SIZE);
    config.minCTAs = settings.number(ConfigField.MIN_CTAS);
    config.maxCTAs = settings.number(ConfigField.MAX_CTAS);
    config.netName = address(settings.text(ConfigField.NET_NAME));
    config.splitShare = settings.number(ConfigField.SPLIT_SHARE);
    config.trafficClass = settings.number(ConfigField.TRAFFIC_CLASS);
    config.commName = address(settings.text(ConfigField.COMM_NAME));
    config.collnetEnable = settings.number(ConfigField.COLLNET_ENABLE);
    config.CTAPolicy = settings.number(ConfigField.CTA_POLICY);
    config.shrinkShare = settings.number(ConfigField.SHRINK_SHARE);
    config.nvlsCTAs = settings.number(ConfigField.NVLS_CTAS);
    return config;
  }

  private long address(@Nullable String text) {
    return text == null
        ? 0
        : Pointer.nativeValue(
            strings.computeIfAbsent(
                text, key -> NativeCalls.copy(Native.toByteArray(key, StandardCharsets.UTF_8))));
  }
}
