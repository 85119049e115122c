package dev.lockstep.internal.nccl;

import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.cuda.global.nccl;
import org.bytedeco.cuda.nccl.ncclComm;
import org.bytedeco.cuda.nccl.ncclConfig_t;
import org.bytedeco.cuda.nccl.ncclWindow;
import org.bytedeco.javacpp.Pointer;

/** What is particular to the presets for CUDA 12. The build for CUDA 13 has its own. */
final class Presets {
  static final int CUDA = 12;
  static final String VERSION = "12.9-9.10-1.5.12";

  /** The first that tells a kernel's parameters. */
  static final int OLDEST_DRIVER = 12_040;

  /** The newest NCCL whose options the presets can pass. */
  static final int NEWEST_NCCL = nccl.NCCL_VERSION_CODE;

  /** The pip packages of NVIDIA's libraries end so. */
  static final String WHEEL_SUFFIX = "-cu12";

  private Presets() {}

  /** One by one, since drivers before CUDA 12.8 have no call for a batch. */
  static int copyBatch(long[] to, long[] from, long[] bytes, CUstream_st stream) {
    int result = CudaApi.SUCCESS;
    for (int i = 0; i < to.length && result == CudaApi.SUCCESS; i++) {
      result = cudart.cuMemcpyAsync(to[i], from[i], bytes[i], stream);
    }
    return result;
  }

  static int deregisterWindow(ncclComm comm, Pointer window) {
    return nccl.ncclCommWindowDeregister(comm, new ncclWindow(window));
  }

  /** These presets have none, and {@link NcclConfig} has refused any that was set. */
  @SuppressWarnings("unused")
  static ncclConfig_t withNewerFields(ncclConfig_t config, NcclConfig settings) {
    return config;
  }
}
