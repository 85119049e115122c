package dev.lockstep.internal.cuda.javacpp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.gpu.api.NcclConfig;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.bytedeco.cuda.global.nccl;
import org.bytedeco.cuda.nccl.ncclComm;
import org.bytedeco.cuda.nccl.ncclConfig_t;
import org.bytedeco.cuda.nccl.ncclUniqueId;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.jspecify.annotations.Nullable;

/** {@link NcclApi} over the JavaCPP presets. Calling it loads NCCL. */
public final class JavaCppNccl implements NcclApi {
  /** NCCL keeps a communicator's name by address, so these are never freed. */
  private final Map<String, BytePointer> strings = new ConcurrentHashMap<>();

  @Override
  public String describe(int result) {
    String last = nccl.ncclGetLastError(new ncclComm()).getString().strip();
    return nccl.ncclGetErrorString(result).getString()
        + (last.isEmpty() ? "" : "; NCCL says: " + last);
  }

  @Override
  public int ncclGetVersion(long[] out) {
    return JavaCppCuda.widen(out, version -> nccl.ncclGetVersion(version));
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
  public int ncclCommInitRankConfig(
      long[] out, int size, byte[] id, int rank, NcclConfig settings) {
    // NCCL copies both before it returns.
    try (ncclUniqueId uniqueId = new ncclUniqueId();
        ncclConfig_t config = config(settings)) {
      uniqueId.internal().put(id);

      ncclComm comm = new ncclComm();
      return JavaCppCuda.handle(
          nccl.ncclCommInitRankConfig(comm, size, uniqueId, rank, config), comm, out);
    }
  }

  @Override
  public int ncclCommGetAsyncError(long[] out, long comm) {
    return JavaCppCuda.widen(out, state -> nccl.ncclCommGetAsyncError(comm(comm), state));
  }

  @Override
  public int ncclCommAbort(long comm) {
    return nccl.ncclCommAbort(comm(comm));
  }

  @Override
  public int ncclAllReduce(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return nccl.ncclAllReduce(
        new RawPointer(input),
        new RawPointer(output),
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
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        root,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclCommSplit(long comm, int color, int key, long result, NcclConfig settings) {
    try (ncclConfig_t config = config(settings)) {
      return nccl.ncclCommSplit(
          comm(comm), color, key, new PointerPointer<>(new RawPointer(result)), config);
    }
  }

  @Override
  public int ncclReduce(
      long input, long output, long count, int type, int op, int root, long comm, long stream) {
    return nccl.ncclReduce(
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        op,
        root,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclAllGather(long input, long output, long count, int type, long comm, long stream) {
    return nccl.ncclAllGather(
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclReduceScatter(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return nccl.ncclReduceScatter(
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        op,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclAlltoAll(long input, long output, long count, int type, long comm, long stream) {
    return Presets.allToAll(
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclGather(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return Presets.gather(
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        root,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclScatter(
      long input, long output, long count, int type, int root, long comm, long stream) {
    return Presets.scatter(
        new RawPointer(input),
        new RawPointer(output),
        count,
        type,
        root,
        comm(comm),
        JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclSend(long input, long count, int type, int peer, long comm, long stream) {
    return nccl.ncclSend(
        new RawPointer(input), count, type, peer, comm(comm), JavaCppCuda.stream(stream));
  }

  @Override
  public int ncclRecv(long output, long count, int type, int peer, long comm, long stream) {
    return nccl.ncclRecv(
        new RawPointer(output), count, type, peer, comm(comm), JavaCppCuda.stream(stream));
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
  public int ncclMemAlloc(long[] out, long bytes) {
    Pointer memory = new Pointer();
    return JavaCppCuda.handle(nccl.ncclMemAlloc(memory, bytes), memory, out);
  }

  @Override
  public int ncclMemFree(long address) {
    return nccl.ncclMemFree(new RawPointer(address));
  }

  @Override
  public int ncclCommWindowRegister(long comm, long address, long bytes, long result) {
    return nccl.ncclCommWindowRegister(
        comm(comm),
        new RawPointer(address),
        bytes,
        new PointerPointer<>(new RawPointer(result)),
        nccl.NCCL_WIN_COLL_SYMMETRIC);
  }

  @Override
  public int ncclCommWindowDeregister(long comm, long window) {
    return Presets.deregisterWindow(comm(comm), new RawPointer(window));
  }

  /**
   * Builds the struct, with the header that {@code NCCL_CONFIG_INITIALIZER} would set. The presets
   * lack that macro.
   */
  private ncclConfig_t config(NcclConfig settings) {
    ncclConfig_t config = new ncclConfig_t();
    Pointer.memset(config, 0, config.sizeof());
    return Presets.withNewerFields(config, settings)
        .size(config.sizeof())
        .magic(NcclConfig.MAGIC)
        .version(Math.min(settings.version(), Presets.NEWEST_NCCL))
        .blocking(settings.number(ConfigField.BLOCKING))
        .cgaClusterSize(settings.number(ConfigField.CGA_CLUSTER_SIZE))
        .minCTAs(settings.number(ConfigField.MIN_CTAS))
        .maxCTAs(settings.number(ConfigField.MAX_CTAS))
        .netName(string(settings.text(ConfigField.NET_NAME)))
        .splitShare(settings.number(ConfigField.SPLIT_SHARE))
        .trafficClass(settings.number(ConfigField.TRAFFIC_CLASS))
        .commName(string(settings.text(ConfigField.COMM_NAME)))
        .collnetEnable(settings.number(ConfigField.COLLNET_ENABLE))
        .CTAPolicy(settings.number(ConfigField.CTA_POLICY))
        .shrinkShare(settings.number(ConfigField.SHRINK_SHARE))
        .nvlsCTAs(settings.number(ConfigField.NVLS_CTAS));
  }

  private @Nullable BytePointer string(@Nullable String text) {
    return text == null ? null : strings.computeIfAbsent(text, key -> new BytePointer(key, UTF_8));
  }

  private static ncclComm comm(long handle) {
    return new ncclComm(new RawPointer(handle));
  }
}
