package dev.lockstep.internal.cuda;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.cuda.javacpp.Presets;
import dev.lockstep.internal.gpu.host.LibraryFolders;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.spi.BackendException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds NVIDIA's shared libraries on this host. It looks at files, and loads nothing. */
final class LibrarySearch {
  static final String DRIVER = "libcuda.so.1";
  static final String RUNTIME = "libcudart.so." + Presets.CUDA;
  static final String NCCL = "libnccl.so.2";

  static final String NVRTC = "libnvrtc.so." + Presets.CUDA;
  static final String CUBLAS = "libcublas.so." + Presets.CUDA;
  static final String CUBLAS_LT = "libcublasLt.so." + Presets.CUDA;

  /** NVTX's library before CUDA 12.9, and from then on. */
  static final List<String> NVTX = List.of("libnvToolsExt.so.1", "libnvtx3interop.so.1");

  /** The libraries that every job needs, in the order in which they load. */
  private static final List<String> NEEDED = List.of(DRIVER, RUNTIME, NCCL);

  private static final LibraryFolders.Layout LAYOUT =
      new LibraryFolders.Layout(
          "nvidia/*",
          "CUDA_HOME",
          "lib64",
          List.of("usr/local/cuda/lib64", "usr/local/nvidia/lib64", "usr/lib/wsl/lib"),
          NCCL + " and " + RUNTIME);

  private final LibraryFolders folders;

  /** The system's folders are looked for under {@code root}. */
  LibrarySearch(String libraryPath, Map<String, String> env, Path root) {
    this.folders = new LibraryFolders(LAYOUT, libraryPath, env, root);
  }

  /** Returns each library's first match, or throws with what is missing and where it looked. */
  List<Found> findAll() {
    List<String> missing = NEEDED.stream().filter(name -> folders.find(name).isEmpty()).toList();
    if (missing.isEmpty()) {
      return NEEDED.stream().map(name -> folders.find(name).orElseThrow()).toList();
    }
    Optional<Found> other = folders.find("libcudart.so." + CompatibilityCheck.OTHER_CUDA);
    if (missing.contains(RUNTIME) && other.isPresent()) {
      throw new BackendException(
          "this host has CUDA %d (%s), but this jar is built for CUDA %d. %s"
              .formatted(
                  CompatibilityCheck.OTHER_CUDA,
                  other.get().file(),
                  Presets.CUDA,
                  CompatibilityCheck.otherJarAdvice()));
    }
    throw new BackendException(
        ("this host lacks %s. Install %sCUDA %d and NCCL (pip install nvidia-nccl-cu%<d"
                + " nvidia-cuda-runtime%s), name their folders in %s, or set %s=cpu. Searched: %s.")
            .formatted(
                String.join(" and ", missing),
                missing.contains(DRIVER) ? "the NVIDIA driver, " : "",
                Presets.CUDA,
                Presets.WHEEL_SUFFIX,
                Setting.LIBRARY_PATH,
                Setting.BACKEND,
                folders.searched()));
  }

  Found findCompiler() {
    return findOptional(NVRTC, "compiles kernels", "nvidia-cuda-nvrtc");
  }

  Found findBlas() {
    return findOptional(CUBLAS, "the estimators need", "nvidia-cublas");
  }

  Found findNvtx() {
    return folders
        .find(NVTX.get(0))
        .orElseGet(() -> findOptional(NVTX.get(1), "NVTX ranges need", "nvidia-nvtx"));
  }

  private Found findOptional(String name, String purpose, String wheel) {
    return folders
        .find(name)
        .orElseThrow(
            () ->
                new BackendException(
                    "this host lacks %s, which %s. Install it (pip install %s), or name its folder in %s. Searched: %s."
                        .formatted(
                            name,
                            purpose,
                            wheel + Presets.WHEEL_SUFFIX,
                            Setting.LIBRARY_PATH,
                            folders.searched())));
  }

  /** Returns the folder beside the libraries that has CUDA's headers, if there is one. */
  List<Path> headerFolders() {
    return folders.all().stream()
        .map(folder -> folder.resolveSibling("include"))
        .filter(folder -> Files.isRegularFile(folder.resolve("cuda_fp16.h")))
        .limit(1)
        .toList();
  }
}
