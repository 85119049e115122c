package dev.lockstep.internal.nccl;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceRequest;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** NCCL on NVIDIA GPUs. No native library loads until a rank asks for its device. */
public final class NcclBackend implements Backend {
  private static final Logger LOG = LoggerFactory.getLogger(NcclBackend.class);

  private final Function<DeviceRequest, Libraries> loader;
  private @Nullable Libraries libraries;
  private Options loadedWith = Options.DEFAULTS;

  /** For {@link java.util.ServiceLoader}. */
  public NcclBackend() {
    this(NativeLoader::load);
  }

  NcclBackend(Function<DeviceRequest, Libraries> loader) {
    this.loader = loader;
  }

  @Override
  public String name() {
    return "nccl";
  }

  @Override
  public boolean usesGpus() {
    return true;
  }

  @Override
  public List<Setting<?>> settings() {
    return Arrays.stream(ConfigField.values()).<Setting<?>>map(ConfigField::setting).toList();
  }

  @Override
  public void check(Options options) {
    NcclConfig.checkAlone(options);
  }

  @Override
  public void checkLoaded(Options options, DeviceRequest request) {
    NcclConfig unused = NcclConfig.of(options, libraries(request));
  }

  @Override
  public List<String> describe(DeviceRequest request) {
    return NativeLoader.describe(request.options());
  }

  @Override
  public int localGpus(Options options) {
    int gpus = countGpus(Path.of("/dev"), System.getenv("CUDA_VISIBLE_DEVICES"));
    try {
      if (gpus > 0) {
        NativeLoader.search(options).findAll();
      }
      return gpus;
    } catch (BackendException e) {
      LOG.warn("There is a GPU, but {}", e.getMessage());
      return 0;
    }
  }

  @Override
  public String resolve(DeviceRequest request) {
    return Integer.toString(libraries(request).ordinal(request));
  }

  @Override
  public DeviceDriver open(String device, DeviceRequest request) {
    return GpuDriver.open(
        libraries(request), Integer.parseInt(device), otherHolder(request.sparkConf()));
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

  private static String otherHolder(UnaryOperator<String> conf) {
    String pool = conf.apply("spark.rapids.memory.gpu.pool");
    if (conf.apply("spark.plugins").contains("com.nvidia.spark.SQLPlugin")
        && !pool.equalsIgnoreCase("NONE")) {
      return "The RAPIDS plugin is on, and its pool takes most of the GPU: set"
          + " spark.rapids.memory.gpu.pool=NONE, or lower"
          + " spark.rapids.memory.gpu.allocFraction.";
    }
    return "Other libraries or processes may hold the rest: nvidia-smi lists them.";
  }

  private synchronized Libraries libraries(DeviceRequest request) {
    if (libraries == null) {
      libraries = loader.apply(request);
      loadedWith = request.options();
    }
    for (Setting<?> setting : List.of(Setting.LIBRARY_PATH, Setting.SHARE_GPUS)) {
      if (!request.options().get(setting).equals(loadedWith.get(setting))) {
        Warnings.noEffect(
            setting, "on an executor that has already loaded NCCL. Set it for the application");
      }
    }
    return libraries;
  }
}
