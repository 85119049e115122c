package dev.lockstep.internal.cuda;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.cuda.javacpp.JavaCppCublas;
import dev.lockstep.internal.cuda.javacpp.JavaCppCuda;
import dev.lockstep.internal.cuda.javacpp.JavaCppLoader;
import dev.lockstep.internal.cuda.javacpp.JavaCppNccl;
import dev.lockstep.internal.cuda.javacpp.JavaCppNvrtc;
import dev.lockstep.internal.cuda.javacpp.JavaCppNvtx;
import dev.lockstep.internal.cuda.javacpp.Presets;
import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import dev.lockstep.internal.gpu.host.LibraryFolders;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.gpu.host.NcclEnvironment;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.OptionalLibraries;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceRequest;
import java.net.MalformedURLException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads NVIDIA's libraries, after setting the environment variables that NCCL reads only once.
 *
 * <p>Initialising one of JavaCPP's preset classes loads its native library from wherever the system
 * has it. So none may be used before the files that {@link LibrarySearch} found are loaded, and
 * none on Spark's driver, which calls only {@link #search}.
 */
final class CudaLoader {
  private static final Logger LOG = LoggerFactory.getLogger(CudaLoader.class);
  private static @Nullable KernelCompiler compiler;

  private static boolean hasBlas;
  private static @Nullable ProfilerRanges ranges;

  private CudaLoader() {}

  static GpuLibraries load(DeviceRequest request) {
    CompatibilityCheck.checkJavaCpp(CudaLoader.class.getClassLoader());
    List<Found> libraries = search(request.options()).findAll();
    try {
      NcclEnvironment environment = NcclEnvironment.ofProcess(NcclBackend.NAME);
      String hostId = environment.prepare(request);
      environment.avoidDeniedGpus(Path.of("/dev"), Files::isReadable);
      for (Found library : libraries) {
        JavaCppLoader.load(library.file());
        LOG.info("Loaded {}, found through {}", library.file(), library.source());
      }
      return new GpuLibraries(
          new Nvidia(),
          new JavaCppCuda(),
          new JavaCppNccl(),
          new OptionalLibraries() {
            @Override
            public KernelCompiler compiler() {
              return loadCompiler(request.options());
            }

            @Override
            public Function<GpuLibraries, BlasApi> blas() {
              loadBlas(request.options());
              return JavaCppCublas::new;
            }

            @Override
            public ProfilerRanges ranges() {
              return loadRanges(request.options());
            }
          },
          hostId,
          environment.variables());
    } catch (LinkageError | MalformedURLException e) {
      throw new BackendException(
          "cannot load %s: %s. Lockstep needs x86-64 Linux with glibc 2.34 and CUDA %d; other libraries can be named in %s."
              .formatted(
                  libraries.stream().map(Found::file).toList(),
                  e,
                  Presets.CUDA,
                  Setting.LIBRARY_PATH),
          e);
    }
  }

  private static synchronized KernelCompiler loadCompiler(Options options) {
    if (compiler == null) {
      LibrarySearch search = search(options);
      Found nvrtc = search.findCompiler();
      try {
        // NVRTC opens this one by name, and would not look in its own folder.
        for (Path builtins :
            LibraryFolders.children(
                nvrtc.file().resolveSibling(""),
                "libnvrtc-builtins.so." + Presets.CUDA + ".[0-9]")) {
          JavaCppLoader.load(builtins);
        }
        JavaCppLoader.load(nvrtc.file());
        LOG.info("Loaded {}, found through {}", nvrtc.file(), nvrtc.source());
        compiler = new JavaCppNvrtc(search.headerFolders());
      } catch (LinkageError | MalformedURLException e) {
        throw new BackendException("cannot load %s: %s".formatted(nvrtc.file(), e), e);
      }
    }
    return compiler;
  }

  private static synchronized void loadBlas(Options options) {
    if (!hasBlas) {
      Found blas = search(options).findBlas();
      try {
        // The two must be of one release.
        JavaCppLoader.load(blas.file().resolveSibling(LibrarySearch.CUBLAS_LT));
        JavaCppLoader.load(blas.file());
        JavaCppLoader.loadCublasGlue();
        LOG.info("Loaded {}, found through {}", blas.file(), blas.source());
        hasBlas = true;
      } catch (LinkageError | MalformedURLException e) {
        throw new BackendException("cannot load %s: %s".formatted(blas.file(), e), e);
      }
    }
  }

  private static synchronized ProfilerRanges loadRanges(Options options) {
    if (ranges == null) {
      try {
        ranges = new JavaCppNvtx(search(options).findNvtx().file());
      } catch (BackendException | LinkageError e) {
        LOG.warn("The trace goes on without NVTX ranges: {}", e.getMessage());
        ranges = ProfilerRanges.NONE;
      }
    }
    return ranges;
  }

  static LibrarySearch search(Options options) {
    return new LibrarySearch(options.get(Setting.LIBRARY_PATH), System.getenv(), Path.of("/"));
  }
}
