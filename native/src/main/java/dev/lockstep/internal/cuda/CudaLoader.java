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
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.gpu.runtime.OptionalLibraries;
import dev.lockstep.internal.gpu.runtime.Vendor;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceRequest;
import java.io.IOException;
import java.net.MalformedURLException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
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
  /** Older releases have faults in non-blocking mode, and cannot take memory from a pool. */
  private static final int OLDEST_NCCL = 22602;

  static final Vendor NVIDIA =
      new Vendor(
          "CUDA",
          "NCCL",
          "CUDA_VISIBLE_DEVICES",
          CompatibilityCheck::checkDriver,
          CompatibilityCheck::checkGpu,
          OLDEST_NCCL,
          Presets.NEWEST_NCCL,
          CompatibilityCheck.otherJarAdvice());

  private static final Logger LOG = LoggerFactory.getLogger(CudaLoader.class);
  private static @Nullable KernelCompiler compiler;

  private static boolean hasBlas;
  private static @Nullable ProfilerRanges ranges;

  private CudaLoader() {}

  static GpuLibraries load(DeviceRequest request) {
    CompatibilityCheck.checkJavaCpp(CudaLoader.class.getClassLoader());
    List<LibrarySearch.Found> libraries = search(request.options()).findAll();
    try {
      NcclEnvironment environment = NcclEnvironment.ofProcess();
      String hostId = environment.hostId(request.options().get(Setting.SHARE_GPUS));
      environment.useInterfaceOf(request.host());
      environment.keepGraphsFromRegistering();
      environment.avoidDeniedGpus(Path.of("/dev"), Files::isReadable);
      for (LibrarySearch.Found library : libraries) {
        JavaCppLoader.load(library.file());
        LOG.info("Loaded {}, found through {}", library.file(), library.source());
      }
      return new GpuLibraries(
          NVIDIA,
          new JavaCppCuda(),
          new JavaCppNccl(),
          new OptionalLibraries() {
            @Override
            public KernelCompiler compiler() {
              return loadCompiler(request.options());
            }

            @Override
            public BiFunction<GpuContext, GpuStream, DeviceBlas> blas() {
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
                  libraries.stream().map(LibrarySearch.Found::file).toList(),
                  e,
                  Presets.CUDA,
                  Setting.LIBRARY_PATH),
          e);
    }
  }

  private static synchronized KernelCompiler loadCompiler(Options options) {
    if (compiler == null) {
      LibrarySearch search = search(options);
      LibrarySearch.Found nvrtc = search.findCompiler();
      try {
        // NVRTC opens this one by name, and would not look in its own folder.
        for (Path builtins :
            LibrarySearch.children(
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
      LibrarySearch.Found blas = search(options).findBlas();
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

  /**
   * Lists the libraries and NCCL's variables. It resolves links, since the real file names show the
   * versions.
   */
  static List<String> describe(Options options) {
    CompatibilityCheck.checkJavaCpp(CudaLoader.class.getClassLoader());
    List<String> facts = new ArrayList<>();
    for (LibrarySearch.Found library : search(options).findAll()) {
      try {
        facts.add("%s, found through %s".formatted(library.file().toRealPath(), library.source()));
      } catch (IOException e) {
        throw new BackendException(
            "cannot read %s: %s. Install it again.".formatted(library.file(), e), e);
      }
    }
    NcclEnvironment.ofProcess()
        .variables()
        .forEach(
            (name, value) -> {
              // NCCL_COMM_ID is left out, since whoever knows it can join a communicator.
              if (name.startsWith("NCCL_") && !name.equals("NCCL_COMM_ID")) {
                facts.add(name + "=" + value);
              }
            });
    return facts;
  }

  static LibrarySearch search(Options options) {
    return new LibrarySearch(options.get(Setting.LIBRARY_PATH), System.getenv(), Path.of("/"));
  }
}
