package dev.lockstep.internal.rocm;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.gpu.GpuBackend;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.DeviceRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The {@code rccl} backend, for AMD's GPUs. */
public final class RcclBackend extends GpuBackend {
  static final String NAME = "rccl";

  /** For {@link java.util.ServiceLoader}. */
  public RcclBackend() {
    this(request -> new RocmLoader(RocmSearch.ofProcess(request.options())).load(request));
  }

  RcclBackend(Function<DeviceRequest, GpuLibraries> loader) {
    super(loader);
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public boolean isExperimental() {
    return true;
  }

  @Override
  public List<String> lacks() {
    return List.of(
        "reductions of 8-bit reals",
        "Python's collectives over arrays on the GPU",
        "NCCL's options from 2.28 on");
  }

  @Override
  protected int gpusOnHost() {
    return RocmSearch.countGpus(Path.of("/"), System.getenv());
  }

  @Override
  protected List<Found> findLibraries(Options options) {
    RocmSearch search = RocmSearch.ofProcess(options);
    List<Found> libraries = List.of(search.findRuntime(), search.findRccl());
    search.checkSignalsAreChained();
    return libraries;
  }

  @Override
  protected String otherHolder(UnaryOperator<String> conf) {
    return "Other libraries or processes may hold the rest: amd-smi lists them.";
  }
}
