package dev.lockstep.internal.cuda;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.cuda.javacpp.ProcessEnvironment;
import dev.lockstep.internal.gpu.GpuBackend;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code nccl} backend, for NVIDIA's GPUs. */
public final class NcclBackend extends GpuBackend {
  private static final Logger LOG = LoggerFactory.getLogger(NcclBackend.class);

  private final TransportLog transports = new TransportLog();

  /** For {@link java.util.ServiceLoader}. */
  public NcclBackend() {
    this(CudaLoader::load);
  }

  NcclBackend(Function<DeviceRequest, GpuLibraries> loader) {
    super(loader);
  }

  @Override
  public String name() {
    return "nccl";
  }

  @Override
  public List<String> describe(DeviceRequest request) {
    return CudaLoader.describe(request.options());
  }

  @Override
  public Map<String, String> exportedVariables() {
    return ProcessEnvironment.changed();
  }

  @Override
  public void recordTransports() {
    transports.start(NcclEnvironment.ofProcess(), ProcessEnvironment::set);
  }

  @Override
  public Map<Integer, String> transports(int rank) {
    return transports.of(rank);
  }

  @Override
  public int localGpus(Options options) {
    int gpus = countGpus(Path.of("/dev"), System.getenv("CUDA_VISIBLE_DEVICES"));
    try {
      if (gpus > 0) {
        CudaLoader.search(options).findAll();
      }
      return gpus;
    } catch (BackendException e) {
      LOG.warn("There is a GPU, but {}", e.getMessage());
      return 0;
    }
  }

  /** A container has a device file only for the GPUs that it may use. */
  static int countGpus(Path devices, @Nullable String visible) {
    int files = LibrarySearch.children(devices, "nvidia[0-9]*").size();
    if (visible == null) {
      return files;
    }
    // CUDA stops at the first entry that names no GPU, such as -1.
    long listed =
        Pattern.compile(",")
            .splitAsStream(visible)
            .takeWhile(entry -> entry.strip().matches("\\d+|(GPU|MIG)-.+"))
            .count();
    return (int) Math.min(files, listed);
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
