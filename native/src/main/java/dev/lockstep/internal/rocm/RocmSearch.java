package dev.lockstep.internal.rocm;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.gpu.host.LibraryFolders;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.spi.BackendException;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Finds AMD's GPUs and shared libraries on this host. It looks at files, and loads nothing. */
final class RocmSearch {
  static final String RCCL = "librccl.so.1";

  /** The major versions of HIP whose functions {@code Hip} has, the newest first. */
  private static final List<Integer> VERSIONS = List.of(7, 6);

  private static final LibraryFolders.Layout LAYOUT =
      new LibraryFolders.Layout(
          "_rocm_sdk_*", "ROCM_PATH", "lib", List.of("opt/rocm/lib"), RCCL + " and libamdhip64.so");

  private final LibraryFolders folders;
  private final int version;
  private final Path root;

  /** The system's folders are looked for under {@code root}. */
  RocmSearch(String libraryPath, Map<String, String> env, Path root) {
    LibraryFolders all = new LibraryFolders(LAYOUT, libraryPath, env, root);
    this.folders = all;
    this.root = root;
    this.version =
        all.all().stream()
            .flatMap(
                folder ->
                    VERSIONS.stream()
                        .filter(
                            major ->
                                Files.isRegularFile(folder.resolve("libamdhip64.so." + major))))
            .findFirst()
            .orElse(VERSIONS.get(0));
  }

  static RocmSearch ofProcess(Options options) {
    return new RocmSearch(options.get(Setting.LIBRARY_PATH), System.getenv(), Path.of("/"));
  }

  /**
   * Counts the kernel's nodes that are GPUs. A container has a device file only for those that it
   * may use.
   */
  static int countGpus(Path root, Map<String, String> env) {
    int gpus = 0;
    for (Path node :
        LibraryFolders.children(root.resolve("sys/class/kfd/kfd/topology/nodes"), "*")) {
      Properties properties = new Properties();
      try (Reader lines = Files.newBufferedReader(node.resolve("properties"))) {
        properties.load(lines);
      } catch (IOException denied) {
        continue;
      }
      Path device = root.resolve("dev/dri/renderD" + properties.getProperty("drm_render_minor"));
      gpus +=
          !properties.getProperty("simd_count", "0").equals("0") && Files.isReadable(device)
              ? 1
              : 0;
    }
    return Amd.visible(env).count(gpus);
  }

  Found findRuntime() {
    return find("libamdhip64.so." + version, "HIP");
  }

  Found findRccl() {
    return find(RCCL, "RCCL");
  }

  Found findCompiler() {
    return find("libhiprtc.so." + version, "hipRTC");
  }

  /** The hipBLAS of ROCm 7 is version 3. */
  Found findBlas() {
    return find("libhipblas.so." + (version - 4), "hipBLAS");
  }

  /**
   * HIP's compiler is LLVM, which takes over the signals that Java raises in ordinary work. Without
   * Java's own library for sharing them, compilations fail and the process can die.
   */
  void checkSignalsAreChained() {
    try {
      if (!Files.readString(root.resolve("proc/self/maps"), StandardCharsets.ISO_8859_1)
          .contains("/libjsig.so")) {
        throw new BackendException(
            "HIP needs Java's signal chaining, which this process lacks. Export LD_PRELOAD=%s before Spark starts, or on a cluster set spark.executorEnv.LD_PRELOAD to that."
                .formatted(Path.of(System.getProperty("java.home"), "lib", "libjsig.so")));
      }
    } catch (IOException e) {
      throw new BackendException("cannot read this process's libraries: " + e, e);
    }
  }

  private Found find(String file, String product) {
    return folders
        .find(file)
        .orElseThrow(
            () ->
                new BackendException(
                    "this host lacks %s. Install ROCm 7 with %s, name its folder in %s, or set %s=cpu. Searched: %s."
                        .formatted(
                            file,
                            product,
                            Setting.LIBRARY_PATH,
                            Setting.BACKEND,
                            folders.searched())));
  }
}
