package dev.lockstep.internal.cuda;

import dev.lockstep.internal.cuda.javacpp.Presets;
import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.host.VisibleDevices;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.Vendor;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** NVIDIA's GPUs and libraries. It loads none of those. */
final class Nvidia implements Vendor {
  private static final int FLOAT8_CAPABILITY = 90;

  @Override
  public String platform() {
    return "CUDA";
  }

  @Override
  public String collectives() {
    return "NCCL";
  }

  @Override
  public VisibleDevices visibleDevices(Map<String, String> environment) {
    return VisibleDevices.of(List.of("CUDA_VISIBLE_DEVICES"), environment);
  }

  @Override
  public void checkDriver(int version) {
    CompatibilityCheck.checkDriver(version);
  }

  @Override
  public Architecture architecture(GpuLibraries libraries, int device) {
    int capability =
        10 * libraries.attribute(CudaApi.CAPABILITY_MAJOR, device)
            + libraries.attribute(CudaApi.CAPABILITY_MINOR, device);
    CompatibilityCheck.checkGpu(capability);
    return new Architecture(
        "sm_" + capability,
        libraries.attribute(CudaApi.WARP_SIZE, device),
        Long.MAX_VALUE,
        capability >= FLOAT8_CAPABILITY);
  }

  @Override
  public String uuid(GpuLibraries libraries, int device) {
    long[] out = new long[2];
    libraries.checkCuda(libraries.cuda().cuDeviceGetUuid(out, device), "cuDeviceGetUuid");
    return "GPU-" + new UUID(out[0], out[1]);
  }

  @Override
  public int newestConfig() {
    return Presets.NEWEST_NCCL;
  }

  @Override
  public String newerConfigAdvice() {
    return CompatibilityCheck.otherJarAdvice();
  }
}
