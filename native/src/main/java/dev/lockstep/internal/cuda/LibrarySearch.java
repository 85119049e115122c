package dev.lockstep.internal.cuda;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.cuda.javacpp.Presets;
import dev.lockstep.internal.spi.BackendException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

  private static final List<String> SYSTEM_FOLDERS =
      List.of(
          "usr/lib/x86_64-linux-gnu",
          "usr/lib64",
          "usr/lib",
          "usr/local/lib",
          "usr/local/cuda/lib64",
          "usr/local/nvidia/lib64",
          "usr/lib/wsl/lib");

  private final Map<String, String> env;
  private final Path root;

  /** The folders to search, in order, each with the rule that led to it. */
  private final Map<Path, String> folders = new LinkedHashMap<>();

  /** A library, and which rule led to it. */
  record Found(Path file, String source) {}

  /** The system's folders are looked for under {@code root}. */
  LibrarySearch(String libraryPath, Map<String, String> env, Path root) {
    this.env = env;
    this.root = root;
    for (Path entry : split(libraryPath)) {
      if (!Files.isDirectory(entry)) {
        throw new BackendException(
            "%s names %s, which is not a folder on this host. Name the folders that hold %s and %s."
                .formatted(Setting.LIBRARY_PATH, entry, NCCL, RUNTIME));
      }
      add(entry, Setting.LIBRARY_PATH.toString());
    }
    split(variable("LD_LIBRARY_PATH")).forEach(folder -> add(folder, "LD_LIBRARY_PATH"));
    addPythonInstalls();
    addSystem();
  }

  /** Returns each library's first match, or throws with what is missing and where it looked. */
  List<Found> findAll() {
    List<String> missing = NEEDED.stream().filter(name -> find(name).isEmpty()).toList();
    if (missing.isEmpty()) {
      return NEEDED.stream().map(name -> find(name).orElseThrow()).toList();
    }
    Optional<Found> other = find("libcudart.so." + CompatibilityCheck.OTHER_CUDA);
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
                searched()));
  }

  Found findCompiler() {
    return findOptional(NVRTC, "compiles kernels", "nvidia-cuda-nvrtc");
  }

  Found findBlas() {
    return findOptional(CUBLAS, "the estimators need", "nvidia-cublas");
  }

  Found findNvtx() {
    return find(NVTX.get(0))
        .orElseGet(() -> findOptional(NVTX.get(1), "NVTX ranges need", "nvidia-nvtx"));
  }

  private Found findOptional(String name, String purpose, String wheel) {
    return find(name)
        .orElseThrow(
            () ->
                new BackendException(
                    "this host lacks %s, which %s. Install it (pip install %s), or name its folder in %s. Searched: %s."
                        .formatted(
                            name,
                            purpose,
                            wheel + Presets.WHEEL_SUFFIX,
                            Setting.LIBRARY_PATH,
                            searched())));
  }

  /** Returns the folder beside the libraries that has CUDA's headers, if there is one. */
  List<Path> headerFolders() {
    return folders.keySet().stream()
        .map(folder -> folder.resolveSibling("include"))
        .filter(folder -> Files.isRegularFile(folder.resolve("cuda_fp16.h")))
        .limit(1)
        .toList();
  }

  private String searched() {
    return folders.keySet().stream().map(Path::toString).collect(Collectors.joining(", "));
  }

  private Optional<Found> find(String name) {
    return folders.entrySet().stream()
        .map(folder -> new Found(folder.getKey().resolve(name), folder.getValue()))
        .filter(found -> Files.isRegularFile(found.file()))
        .findFirst();
  }

  /** An executor rarely runs in an activated environment, so the interpreter's place counts too. */
  private void addPythonInstalls() {
    List<Path> prefixes = new ArrayList<>(split(variable("CONDA_PREFIX")));
    prefixes.addAll(split(variable("VIRTUAL_ENV")));
    Stream.concat(
            split(variable("PYSPARK_PYTHON")).stream(),
            split(variable("PATH")).stream().map(folder -> folder.resolve("python3")))
        .filter(Files::isRegularFile)
        .map(python -> python.resolveSibling("..").normalize())
        .forEach(prefixes::add);
    split(variable("HOME")).forEach(home -> prefixes.add(home.resolve(".local")));
    prefixes.add(root.resolve("usr/local"));
    for (Path prefix : prefixes) {
      if (Files.isDirectory(prefix.resolve("conda-meta"))) {
        add(prefix.resolve("lib"), "conda");
        add(prefix.resolve("targets/x86_64-linux/lib"), "conda");
      }
      for (Path python : children(prefix.resolve("lib"), "python3*")) {
        for (Path packages : children(python, "{site,dist}-packages")) {
          children(packages.resolve("nvidia"), "*")
              .forEach(wheel -> add(wheel.resolve("lib"), "pip"));
        }
      }
    }
  }

  private void addSystem() {
    split(variable("CUDA_HOME")).forEach(home -> add(home.resolve("lib64"), "CUDA_HOME"));
    for (Path file : children(root.resolve("etc/ld.so.conf.d"), "*.conf")) {
      try (Stream<String> lines = Files.lines(file)) {
        // A 32-bit or a stub library has the right name, and cannot be used.
        lines
            .map(String::strip)
            .filter(line -> line.startsWith("/") && !line.matches(".*(i[36]86|libx?32|stubs).*"))
            .forEach(line -> add(root.resolve(line.substring(1)), "the system"));
      } catch (IOException | UncheckedIOException unreadable) {
        // The usual folders follow, and a failed search lists what it covered.
      }
    }
    SYSTEM_FOLDERS.forEach(folder -> add(root.resolve(folder), "the system"));
  }

  private void add(Path folder, String source) {
    folders.putIfAbsent(folder, source);
  }

  private String variable(String name) {
    return env.getOrDefault(name, "");
  }

  private static List<Path> split(String paths) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(paths)
        .filter(path -> !path.isBlank())
        .map(path -> Path.of(path).toAbsolutePath())
        .toList();
  }

  /** Returns none if the folder is absent or unreadable. */
  static List<Path> children(Path folder, String glob) {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
      entries.forEach(found::add);
    } catch (IOException e) {
      return List.of();
    }
    Collections.sort(found);
    return found;
  }
}
