package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.fail;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a program to its end, on loopback. */
final class Command {
  private static final int LIMIT_MINUTES = 15;
  private static final int LINES_SHOWN = 150;

  private Command() {}

  /** Returns its output, or fails with the end of that. */
  static String run(Path log, List<String> command) throws Exception {
    Process process = start(log, command);
    boolean ended;
    try {
      ended = process.waitFor(LIMIT_MINUTES, TimeUnit.MINUTES);
    } finally {
      end(process);
    }
    String output = new String(Files.readAllBytes(log), UTF_8);
    if (!ended || process.exitValue() != 0) {
      List<String> lines = output.lines().toList();
      fail(
          "%s %s. The end of %s:%n%s",
          command.get(0),
          ended ? "failed" : "hung",
          log,
          String.join("\n", lines.subList(Math.max(0, lines.size() - LINES_SHOWN), lines.size())));
    }
    return output;
  }

  /** Starts a program that the caller must {@link #end}. */
  static Process start(Path log, List<String> command) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder
        .environment()
        .merge("JAVA_TOOL_OPTIONS", QuickStart.options(), (own, ours) -> own + " " + ours);
    return builder.start();
  }

  static void end(Process process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }
}
