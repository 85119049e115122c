package dev.lockstep.internal.gpu;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclConfig;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.gpu.host.NcclEnvironment;
import dev.lockstep.internal.gpu.host.ProcessEnvironment;
import dev.lockstep.internal.gpu.host.TransportLog;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a GPU backend that is the same for every vendor. It loads the vendor's libraries when
 * a rank first asks for its device, so Spark's driver never loads them. Thread safe.
 */
public abstract class GpuBackend implements Backend {

  private final TransportLog transports = new TransportLog();
  private final Function<DeviceRequest, GpuLibraries> loader;
  private @Nullable GpuLibraries libraries;
  private Options loadedWith = Options.DEFAULTS;

  protected GpuBackend(Function<DeviceRequest, GpuLibraries> loader) {
    this.loader = loader;
  }

  /** Returns a sentence for out-of-memory errors that says who else may hold the GPU's memory. */
  protected abstract String otherHolder(UnaryOperator<String> sparkConf);

  /** Counts the vendor's GPUs that this process may use, by their files. */
  protected abstract int gpusOnHost();

  /**
   * Returns the libraries that every job needs, or throws with what this process lacks. It loads
   * none.
   */
  protected abstract List<Found> findLibraries(Options options);

  @Override
  public boolean seesGpus() {
    return gpusOnHost() > 0;
  }

  @Override
  public int localGpus(Options options) {
    int gpus = gpusOnHost();
    try {
      if (gpus > 0) {
        List<Found> unused = findLibraries(options);
      }
      return gpus;
    } catch (BackendException e) {
      boolean unused = Warnings.once("There is a GPU, but " + e.getMessage());
      return 0;
    }
  }

  @Override
  public List<String> describe(DeviceRequest request) {
    return Stream.concat(
            findLibraries(request.options()).stream().map(Found::describe),
            NcclEnvironment.ofProcess(name()).describe().stream())
        .toList();
  }

  @Override
  public Map<String, String> exportedVariables() {
    return ProcessEnvironment.changed();
  }

  @Override
  public void recordTransports() {
    transports.start(NcclEnvironment.ofProcess(name()), ProcessEnvironment::set);
  }

  @Override
  public Map<Integer, String> transports(int rank) {
    return transports.of(rank);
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
    NcclConfig.check(options);
  }

  @Override
  public void checkLoaded(Options options, DeviceRequest request) {
    NcclConfig unused = libraries(request).ncclConfig(options);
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

  private synchronized GpuLibraries libraries(DeviceRequest request) {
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
