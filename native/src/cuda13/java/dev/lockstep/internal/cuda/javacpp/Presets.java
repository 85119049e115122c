package dev.lockstep.internal.cuda.javacpp;

import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclConfig;
import org.bytedeco.cuda.cudart.CUmemcpyAttributes_v1;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.cudart.CUuuid;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.cuda.global.nccl;
import org.bytedeco.cuda.nccl.ncclComm;
import org.bytedeco.cuda.nccl.ncclConfig_t;
import org.bytedeco.cuda.nccl.ncclWindow_vidmem;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.SizeTPointer;

/**
 * The constants and calls that differ between JavaCPP's presets, here for CUDA 13. The build for
 * CUDA 12 has its own copy of this class.
 *
 * <p>The fields must stay compile-time constants. Spark's driver uses them, and must not initialise
 * a preset class, which would load CUDA.
 */
public final class Presets {
  public static final int CUDA = 13;
  public static final String VERSION = "13.3-9.25-1.5.14";
  public static final int OLDEST_DRIVER = 13_000;

  /** The first compute capability for which its libraries have code. */
  public static final int OLDEST_GPU = 75;

  /** The newest NCCL whose options and calls the presets have. */
  public static final int NEWEST_NCCL = nccl.NCCL_VERSION_CODE;

  /** The suffix of the names of NVIDIA's pip packages. */
  public static final String WHEEL_SUFFIX = "";

  private Presets() {}

  static int deviceUuid(CUuuid uuid, int device) {
    return cudart.cuDeviceGetUuid(uuid, device);
  }

  static int copyBatch(long[] to, long[] from, long[] bytes, CUstream_st stream) {
    try (SizeTPointer sizes = new SizeTPointer(bytes.length).put(bytes);
        SizeTPointer firstCopy = new SizeTPointer(1L).put(0);
        CUmemcpyAttributes_v1 attributes = new CUmemcpyAttributes_v1()) {
      Pointer.memset(attributes, 0, attributes.sizeof());
      attributes.srcAccessOrder(cudart.CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
      return cudart.cuMemcpyBatchAsync(
          to, from, sizes, to.length, attributes, firstCopy, 1, stream);
    }
  }

  static int allToAll(
      Pointer input, Pointer output, long count, int type, ncclComm comm, CUstream_st stream) {
    return nccl.ncclAlltoAll(input, output, count, type, comm, stream);
  }

  static int gather(
      Pointer input,
      Pointer output,
      long count,
      int type,
      int root,
      ncclComm comm,
      CUstream_st stream) {
    return nccl.ncclGather(input, output, count, type, root, comm, stream);
  }

  static int scatter(
      Pointer input,
      Pointer output,
      long count,
      int type,
      int root,
      ncclComm comm,
      CUstream_st stream) {
    return nccl.ncclScatter(input, output, count, type, root, comm, stream);
  }

  static int deregisterWindow(ncclComm comm, Pointer window) {
    return nccl.ncclCommWindowDeregister(comm, new ncclWindow_vidmem(window));
  }

  static ncclConfig_t withNewerFields(ncclConfig_t config, NcclConfig settings) {
    return config
        .nChannelsPerNetPeer(settings.number(ConfigField.CHANNELS_PER_NET_PEER))
        .nvlinkCentricSched(settings.number(ConfigField.NVLINK_CENTRIC_SCHED))
        .graphUsageMode(settings.number(ConfigField.GRAPH_USAGE_MODE))
        .numRmaCtx(settings.number(ConfigField.NUM_RMA_CTX))
        .maxP2pPeers(settings.number(ConfigField.MAX_P2P_PEERS))
        .graphStreamOrdering(settings.number(ConfigField.GRAPH_STREAM_ORDERING));
  }
}
