package dev.lockstep.internal.nccl;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.NetworkInterface;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import org.bytedeco.cuda.global.cublas;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads the libraries, after setting the variables that NCCL reads only once. */
final class NativeLoader {
  private static final Logger LOG = LoggerFactory.getLogger(NativeLoader.class);
  private static final String HOST_ID = "NCCL_HOSTID";
  private static final String INTERFACE = "NCCL_SOCKET_IFNAME";

  private static @Nullable KernelCompiler compiler;

  private static boolean hasBlas;
  private static @Nullable Ranges ranges;

  private NativeLoader() {}

  static Libraries load(DeviceRequest request) {
    Build.checkJavaCpp(NativeLoader.class.getClassLoader());
    List<LibrarySearch.Found> libraries = search(request.options()).findAll();
    try {
      String hostId = hostId(request.options().get(Setting.SHARE_GPUS));
      useSparksInterface(request.host());

      for (LibrarySearch.Found library : libraries) {
        load(library.file());
        LOG.info("Loaded {}, found through {}", library.file(), library.source());
      }
      return new Libraries(
          new JavaCppCuda(),
          new JavaCppNccl(),
          new Extras() {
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
            public Ranges ranges() {
              return loadRanges(request.options());
            }
          },
          hostId,
          System.getenv());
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
          load(builtins);
        }
        load(nvrtc.file());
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
        load(blas.file().resolveSibling(LibrarySearch.CUBLAS_LT));
        load(blas.file());
        Loader.load(cublas.class);
        LOG.info("Loaded {}, found through {}", blas.file(), blas.source());
        hasBlas = true;
      } catch (LinkageError | MalformedURLException e) {
        throw new BackendException("cannot load %s: %s".formatted(blas.file(), e), e);
      }
    }
  }

  private static synchronized Ranges loadRanges(Options options) {
    if (ranges == null) {
      try {
        ranges = new Nvtx(search(options).findNvtx().file());
      } catch (BackendException | LinkageError e) {
        LOG.warn("The trace goes on without NVTX ranges: {}", e.getMessage());
        ranges = Ranges.NONE;
      }
    }
    return ranges;
  }

  /** The real name of the driver's file has its version. */
  static List<String> describe(Options options) {
    Build.checkJavaCpp(NativeLoader.class.getClassLoader());
    List<String> facts = new ArrayList<>();
    for (LibrarySearch.Found library : search(options).findAll()) {
      try {
        facts.add("%s, found through %s".formatted(library.file().toRealPath(), library.source()));
      } catch (IOException e) {
        throw new BackendException(
            "cannot read %s: %s. Install it again.".formatted(library.file(), e), e);
      }
    }
    new TreeMap<>(System.getenv())
        .forEach(
            (name, value) -> {
              // That one is a communicator's id, which is as good as a password.
              if (name.startsWith("NCCL_") && !name.equals("NCCL_COMM_ID")) {
                facts.add(name + "=" + value);
              }
            });
    return facts;
  }

  static LibrarySearch search(Options options) {
    return new LibrarySearch(options.get(Setting.LIBRARY_PATH), System.getenv(), Path.of("/"));
  }

  /** Through JavaCPP and under its name for the library, or it would load the system's copy too. */
  private static void load(Path file) throws MalformedURLException {
    String name = file.getFileName().toString().replaceFirst("^lib(.*)\\.so", "$1@");
    Loader.loadLibrary(NativeLoader.class, new URL[] {file.toUri().toURL()}, name);
  }

  /** NCCL accepts two ranks on one GPU only if it takes them for different hosts. */
  private static String hostId(boolean shareGpus) {
    if (!shareGpus) {
      return Objects.requireNonNullElse(System.getenv(HOST_ID), "");
    }
    String id = "lockstep-" + UUID.randomUUID();
    ProcessEnvironment.set(HOST_ID, id);
    LOG.warn(
        "{} is on: ranks take turns on a GPU and talk through sockets. It is for development.",
        Setting.SHARE_GPUS);
    return id;
  }

  /** NCCL's own guess can be a container bridge that no peer reaches. Spark's is known to work. */
  private static void useSparksInterface(String host) {
    if (System.getenv(INTERFACE) != null) {
      return;
    }
    try {
      InetAddress address = InetAddress.getByName(host);
      NetworkInterface card =
          NetworkInterface.getByInetAddress(
              address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address);
      if (card != null) {
        ProcessEnvironment.set(INTERFACE, "=" + card.getName());
        LOG.info(
            "NCCL's sockets use {}, as Spark does. {} overrides that.", card.getName(), INTERFACE);
      }
    } catch (IOException e) {
      LOG.warn(
          "Cannot tell which interface has {}, so NCCL chooses one. {} overrides that.",
          host,
          INTERFACE,
          e);
    }
  }
}
