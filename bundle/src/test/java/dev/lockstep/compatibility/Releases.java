package dev.lockstep.compatibility;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The records of the releases, which have a folder each under {@code compatibility}. */
public final class Releases {
  /** Maven names the module's folder. Without Maven, tests run in the repository's root. */
  static final Path ROOT =
      Path.of(System.getProperty("basedir", "bundle")).toAbsolutePath().getParent();

  static final Path JAR = ROOT.resolve("bundle/target/lockstep.jar");

  private Releases() {}

  /** Returns the file or folder of this name in each release that has one. */
  public static List<Path> find(String name) throws IOException {
    try (Stream<Path> releases = Files.list(ROOT.resolve("compatibility"))) {
      return releases.map(release -> release.resolve(name)).filter(Files::exists).sorted().toList();
    }
  }

  /** Returns the lines of all those files, without comments and blank lines. */
  public static List<String> lines(String name) throws IOException {
    List<String> lines = new ArrayList<>();
    for (Path file : find(name)) {
      lines.addAll(Files.readAllLines(file));
    }
    return lines.stream().filter(line -> !line.matches("(#.*)?")).distinct().toList();
  }
}
