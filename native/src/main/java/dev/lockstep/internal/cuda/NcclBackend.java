package dev.lockstep.internal.cuda;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.gpu.GpuBackend;
import dev.lockstep.internal.gpu.host.LibraryFolders;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.DeviceRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The {@code nccl} backend, for NVIDIA's GPUs. */
public final class NcclBackend extends GpuBackend {
  static final String NAME = "nccl";

  /** For {@link java.util.ServiceLoader}. */
  public NcclBackend() {
    this(CudaLoader::load);
  }

  NcclBackend(Function<DeviceRequest, GpuLibraries> loader) {
    super(loader);
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  protected int gpusOnHost() {
    return countGpus(Path.of("/dev"), System.getenv());
  }

  @Override
  protected List<Found> findLibraries(Options options) {
    return CudaLoader.search(options).findAll();
  }

  /** A container has a device file only for the GPUs that it may use. */
  static int countGpus(Path devices, Map<String, String> environment) {
    return new Nvidia()
        .visibleDevices(environment)
        .count(LibraryFolders.children(devices, "nvidia[0-9]*").size());
  }

  @Override
  protected String otherHolder(UnaryOperator<String> conf) {
    String pool = conf.apply("spark.rapids.memory.gpu.pool");
    if (conf.apply("spark.plugins").contains("com.nvidia.spark.SQLPlugin")
        && !pool.equalsIgnoreCase("NONE")) {
      return "The RAPIDS plugin is on, and its pool takes most of the GPU: set"
          + " spark.rapids.memory.gpu.pool=NONE, or lower"
          + " spark.rapids.memory.gpu.allocFraction.";
    }
    return "Other libraries or processes may hold the rest: nvidia-smi lists them.";
  }
}
