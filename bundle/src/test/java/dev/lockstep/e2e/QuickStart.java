package dev.lockstep.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** Makes the tests' many JVMs start sooner, which is much of their time. */
final class QuickStart {
  /** Spark 4's classes, parsed. A JVM with another class path ignores it. */
  private static final Path ARCHIVE = Submission.TARGET.resolve("spark-4.jsa");

  private static final Path DRAFT = Submission.TARGET.resolve("spark-4.draft.jsa");

  private QuickStart() {}

  /** Returns a value for {@code JAVA_TOOL_OPTIONS}, which executors inherit. */
  static String options() {
    return "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xlog:cds*=off"
        + (Files.exists(ARCHIVE) ? " \"-XX:SharedArchiveFile=" + ARCHIVE + "\"" : "");
  }

  /**
   * Returns the arguments of spark-submit with which a driver drafts the archive, if none exists.
   */
  static List<String> recording() {
    return Files.exists(ARCHIVE)
        ? List.of()
        : List.of("--driver-java-options", "\"-XX:ArchiveClassesAtExit=" + DRAFT + "\"");
  }

  /** Gives later JVMs what such a driver has left. */
  static void publish() throws IOException {
    if (Files.exists(DRAFT)) {
      Files.move(DRAFT, ARCHIVE, StandardCopyOption.ATOMIC_MOVE);
    }
  }
}
