package dev.lockstep.internal.cuda.javacpp;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.NcclConfig;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.cudart.CUuuid;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.cuda.global.nccl;
import org.bytedeco.cuda.nccl.ncclComm;
import org.bytedeco.cuda.nccl.ncclConfig_t;
import org.bytedeco.cuda.nccl.ncclWindow;
import org.bytedeco.javacpp.Pointer;

/**
 * The constants and calls that differ between JavaCPP's presets, here for CUDA 12. The build for
 * CUDA 13 has its own copy of this class.
 *
 * <p>The fields must stay compile-time constants. Spark's driver uses them, and must not initialise
 * a preset class, which would load CUDA.
 */
public final class Presets {
  public static final int CUDA = 12;
  public static final String VERSION = "12.9-9.10-1.5.12";

  /** The first GPU driver that loads kernels as libraries. */
  public static final int OLDEST_DRIVER = 12_000;

  /** The first compute capability that adds doubles atomically. */
  public static final int OLDEST_GPU = 60;

  /** The newest NCCL whose options and calls the presets have. */
  public static final int NEWEST_NCCL = nccl.NCCL_VERSION_CODE;

  /** The suffix of the names of NVIDIA's pip packages. */
  public static final String WHEEL_SUFFIX = "-cu12";

  private Presets() {}

  /** The older call gives a MIG instance the UUID of its whole GPU. */
  static int deviceUuid(CUuuid uuid, int device) {
    return cudart.cuDeviceGetUuid_v2(uuid, device);
  }

  /** Queues the copies one by one, since drivers before CUDA 12.8 have no call for a batch. */
  static int copyBatch(long[] to, long[] from, long[] bytes, CUstream_st stream) {
    int result = CudaApi.SUCCESS;
    for (int i = 0; i < to.length && result == CudaApi.SUCCESS; i++) {
      result = cudart.cuMemcpyAsync(to[i], from[i], bytes[i], stream);
    }
    return result;
  }

  /** Never called, like the two below: {@link #NEWEST_NCCL} says that these presets lack them. */
  @SuppressWarnings({"unused", "DoNotCallSuggester"})
  static int allToAll(
      Pointer input, Pointer output, long count, int type, ncclComm comm, CUstream_st stream) {
    throw new UnsupportedOperationException("The presets for CUDA 12 lack ncclAlltoAll.");
  }

  @SuppressWarnings({"unused", "DoNotCallSuggester"})
  static int gather(
      Pointer input,
      Pointer output,
      long count,
      int type,
      int root,
      ncclComm comm,
      CUstream_st stream) {
    throw new UnsupportedOperationException("The presets for CUDA 12 lack ncclGather.");
  }

  @SuppressWarnings({"unused", "DoNotCallSuggester"})
  static int scatter(
      Pointer input,
      Pointer output,
      long count,
      int type,
      int root,
      ncclComm comm,
      CUstream_st stream) {
    throw new UnsupportedOperationException("The presets for CUDA 12 lack ncclScatter.");
  }

  static int deregisterWindow(ncclComm comm, Pointer window) {
    return nccl.ncclCommWindowDeregister(comm, new ncclWindow(window));
  }

  /**
   * Sets nothing: these presets lack the newer fields, and options that name one are refused
   * earlier.
   */
  @SuppressWarnings("unused")
  static ncclConfig_t withNewerFields(ncclConfig_t config, NcclConfig settings) {
    return config;
  }
}
