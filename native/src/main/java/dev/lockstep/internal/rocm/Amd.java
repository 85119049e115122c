package dev.lockstep.internal.rocm;

import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.host.VisibleDevices;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.Vendor;
import dev.lockstep.internal.rocm.jna.JnaHip;
import dev.lockstep.internal.rocm.jna.JnaRccl;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.stream.Stream;

/** AMD's GPUs and libraries. */
record Amd(JnaHip hip, String host) implements Vendor {
  private static final long MAX_THREADS_ALONG_X = (1L << 32) - 1;

  /**
   * HIP picks from what ROCm's runtime leaves it. It takes CUDA's variable in place of its own, and
   * ignores an empty one.
   */
  static VisibleDevices visible(Map<String, String> environment) {
    Stream<String> ofHip =
        Stream.of("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
            .filter(name -> !environment.getOrDefault(name, "").isEmpty())
            .limit(1);
    return VisibleDevices.of(
        Stream.concat(Stream.of("ROCR_VISIBLE_DEVICES"), ofHip).toList(), environment);
  }

  @Override
  public String platform() {
    return "HIP";
  }

  @Override
  public String collectives() {
    return "RCCL";
  }

  @Override
  public VisibleDevices visibleDevices(Map<String, String> environment) {
    return visible(environment);
  }

  /**
   * The library's name has the major version, and {@link RocmSearch} takes only those that suit.
   */
  @Override
  public void checkDriver(int version) {}

  /**
   * Most of AMD's GPUs give the bits of an 8-bit real another meaning than {@code ElementType}
   * does.
   */
  @Override
  public Architecture architecture(GpuLibraries libraries, int device) {
    return new Architecture(
        hip.architecture(libraries, device),
        libraries.attribute(CudaApi.WARP_SIZE, device),
        MAX_THREADS_ALONG_X,
        false);
  }

  /**
   * HIP's UUID is text. A card that has none reports the same as all others, so its place stands
   * in.
   */
  @Override
  public String uuid(GpuLibraries libraries, int device) {
    long[] out = new long[2];
    libraries.checkCuda(hip.cuDeviceGetUuid(out, device), "hipDeviceGetUuid");
    String text =
        new String(
            ByteBuffer.allocate(2 * Long.BYTES).putLong(out[0]).putLong(out[1]).array(),
            StandardCharsets.US_ASCII);
    return text.matches("\\p{XDigit}+")
        ? "GPU-" + text
        : "GPU-%s-%s".formatted(host, hip.busId(libraries, device));
  }

  @Override
  public int newestConfig() {
    return JnaRccl.NEWEST;
  }

  @Override
  public String newerConfigAdvice() {
    return "Set its NCCL_ variable on the executors.";
  }
}
