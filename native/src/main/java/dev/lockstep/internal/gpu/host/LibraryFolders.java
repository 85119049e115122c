package dev.lockstep.internal.gpu.host;

import dev.lockstep.internal.config.Setting;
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

/**
 * The folders in which a vendor's shared libraries may lie. It looks at files, and loads nothing.
 */
public final class LibraryFolders {
  private static final List<String> SYSTEM_FOLDERS =
      List.of("usr/lib/x86_64-linux-gnu", "usr/lib64", "usr/lib", "usr/local/lib");

  private final Map<String, String> env;
  private final Path root;

  /** The folders to search, in order, each with the rule that led to it. */
  private final Map<Path, String> folders = new LinkedHashMap<>();

  /** A library, and which rule led to it. */
  public record Found(Path file, String source) {
    /** It resolves links, since the real file name shows the version. */
    public String describe() {
      try {
        return "%s, found through %s".formatted(file.toRealPath(), source);
      } catch (IOException e) {
        throw new BackendException("cannot read %s: %s. Install it again.".formatted(file, e), e);
      }
    }
  }

  /**
   * Where one vendor's installers put its libraries.
   *
   * @param wheels its folders among Python's packages, whose last name is a glob
   * @param homeVariable names an installation, and {@code homeFolder} that one's libraries
   * @param systemFolders its own, without the first slash
   * @param needed the libraries that a user's folders should hold, for a message
   */
  public record Layout(
      String wheels,
      String homeVariable,
      String homeFolder,
      List<String> systemFolders,
      String needed) {}

  /** The system's folders are looked for under {@code root}. */
  public LibraryFolders(Layout layout, String libraryPath, Map<String, String> env, Path root) {
    this.env = env;
    this.root = root;
    for (Path entry : split(libraryPath)) {
      if (!Files.isDirectory(entry)) {
        throw new BackendException(
            "%s names %s, which is not a folder on this host. Name the folders that hold %s."
                .formatted(Setting.LIBRARY_PATH, entry, layout.needed));
      }
      add(entry, Setting.LIBRARY_PATH.toString());
    }
    split(variable("LD_LIBRARY_PATH")).forEach(folder -> add(folder, "LD_LIBRARY_PATH"));
    addPythonInstalls(layout);
    addSystem(layout);
  }

  public List<Path> all() {
    return List.copyOf(folders.keySet());
  }

  public String searched() {
    return folders.keySet().stream().map(Path::toString).collect(Collectors.joining(", "));
  }

  /** Returns the first match. */
  public Optional<Found> find(String name) {
    return folders.entrySet().stream()
        .map(folder -> new Found(folder.getKey().resolve(name), folder.getValue()))
        .filter(found -> Files.isRegularFile(found.file()))
        .findFirst();
  }

  /** An executor rarely runs in an activated environment, so the interpreter's place counts too. */
  private void addPythonInstalls(Layout layout) {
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
          Path wheels = packages.resolve(layout.wheels);
          children(wheels.resolveSibling(""), wheels.getFileName().toString())
              .forEach(wheel -> add(wheel.resolve("lib"), "pip"));
        }
      }
    }
  }

  private void addSystem(Layout layout) {
    split(variable(layout.homeVariable))
        .forEach(home -> add(home.resolve(layout.homeFolder), layout.homeVariable));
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
    Stream.concat(SYSTEM_FOLDERS.stream(), layout.systemFolders.stream())
        .forEach(folder -> add(root.resolve(folder), "the system"));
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
  public static List<Path> children(Path folder, String glob) {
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
