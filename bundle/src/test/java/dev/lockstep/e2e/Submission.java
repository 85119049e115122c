package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.Eventually;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs suites inside spark-submit, as a user's application would run: Lockstep comes through {@code
 * --jars} alone. Logs stay under {@code bundle/target/e2e}.
 */
final class Submission {
  /** The tag of the tests that only {@code mvn verify -Pfull} runs. */
  static final String FULL = "full";

  static final Path TARGET = Path.of("bundle/target").toAbsolutePath();
  private static final Path JUNIT =
      TARGET.resolve("test-lib/junit-platform-console-standalone.jar");

  private static final List<String> EXCLUDED_TAGS =
      Stream.of(System.getProperty("lockstep.excludedTags", "").split(","))
          .filter(tag -> !tag.isEmpty())
          .toList();

  /** With a fixed number of threads of its own. */
  private static final String JVM = "-XX:-UseDynamicNumberOfCompilerThreads";

  private final Path home;
  private final List<String> arguments = new ArrayList<>();
  private final List<String> prefix = new ArrayList<>();
  private final List<String> selections = new ArrayList<>();
  private final List<Path> jars =
      new ArrayList<>(
          List.of(
              Path.of(System.getProperty("lockstep.jar", TARGET + "/lockstep.jar")),
              TARGET.resolve("lockstep-tests.jar"),
              TARGET.resolve("test-lib/lockstep-core-tests.jar"),
              TARGET.resolve("test-lib/assertj-core.jar")));

  /** Each gets a Spark home of its own, since executors log there. */
  Submission(String name, Path spark, String master) throws IOException {
    home = Files.createTempDirectory(Files.createDirectories(TARGET.resolve("e2e")), name + "-");
    Files.createSymbolicLink(home.resolve("jars"), spark.resolve("jars"));
    arguments.addAll(
        List.of(
            "--master",
            master,
            "--driver-java-options",
            JVM
                + logging("spark/log4j2.properties")
                + " -Djunit.jupiter.execution.timeout.default=240s"));
    conf(
        "spark.executor.extraJavaOptions",
        JVM + logging("bundle/src/test/executor-log4j2.properties"));
    conf("spark.ui.enabled", "false");
    conf("spark.locality.wait", "1s");
    conf("spark.sql.warehouse.dir", home.resolve("warehouse").toString());
    conf("spark.lockstep.timeout", "60s");
    conf(ReferenceSuite.FOLDER, System.getProperty("lockstep.reference", ""));
  }

  private static String logging(String file) {
    return " -Dlog4j2.configurationFile=" + Path.of(file).toAbsolutePath();
  }

  /** Returns the Spark that Maven made: {@code 3.5} or {@code 4}. */
  static Path spark(String version) {
    return Path.of("spark", version, "target").toAbsolutePath();
  }

  Submission conf(String key, String value) {
    arguments.addAll(List.of("--conf", key + "=" + value));
    return this;
  }

  /** Runs spark-submit as the arguments of this command. */
  Submission through(List<String> command) {
    prefix.addAll(command);
    return this;
  }

  Submission withPlugin() {
    return conf("spark.plugins", "dev.lockstep.plugin.LockstepPlugin");
  }

  Submission withUi() {
    return conf("spark.ui.enabled", "true").conf("spark.ui.port", "0");
  }

  /** Tells the suites what the first job, with no options, must find. */
  Submission expect(String backend, int ranks) {
    return conf(App.BACKEND, backend).conf(App.RANKS, Integer.toString(ranks));
  }

  /** Has Spark give each executor the GPUs at these addresses. */
  Submission assignGpus(String perTask, String... addresses) throws IOException {
    return offerGpus(addresses)
        .conf("spark.executor.resource.gpu.amount", Integer.toString(addresses.length))
        .conf("spark.task.resource.gpu.amount", perTask);
  }

  /** Gives each worker the GPUs at these addresses, for the executors that ask. */
  Submission offerGpus(String... addresses) throws IOException {
    Path script = home.resolve("gpus.sh");
    Files.writeString(
        script,
        "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"%s\"]}'\n"
            .formatted(String.join("\", \"", addresses)));
    assertThat(script.toFile().setExecutable(true)).isTrue();

    return conf("spark.worker.resource.gpu.discoveryScript", script.toString())
        .conf("spark.worker.resource.gpu.amount", Integer.toString(addresses.length));
  }

  /** Compiles the Scala suite against the bundle, with this Spark's own Scala. */
  Submission withScalaSuite() throws Exception {
    Path jar = home.resolve("scala-suite.jar");
    String classPath =
        Stream.concat(jars.stream(), Stream.of(JUNIT, home.resolve("jars/*")))
            .map(Path::toString)
            .collect(Collectors.joining(File.pathSeparator));
    Command.run(
        home.resolve("scalac.log"),
        List.of(
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-cp",
            classPath,
            "scala.tools.nsc.Main",
            "-usejavacp",
            "-Xfatal-warnings",
            "-d",
            jar.toString(),
            "bundle/src/test/scala/dev/lockstep/e2e/ScalaSuite.scala"));
    jars.add(jar);
    selections.add("--select-class=dev.lockstep.e2e.ScalaSuite");
    return this;
  }

  /** Adds some of a suite's methods. One that has parameters is named with their types. */
  Submission withMethods(Class<?> suite, String... methods) {
    Stream.of(methods)
        .forEach(method -> selections.add("--select-method=" + suite.getName() + "#" + method));
    return this;
  }

  /** Adds suites that run here only under {@code -Pfull}. */
  Submission withFullSuites(Class<?>... suites) {
    if (!EXCLUDED_TAGS.contains(FULL)) {
      Stream.of(suites).forEach(suite -> selections.add("--select-class=" + suite.getName()));
    }
    return this;
  }

  Submission run(Class<?>... suites) throws Exception {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(List.of("spark/submit", home.toString()));
    command.addAll(arguments);
    command.addAll(
        List.of("--jars", jars.stream().map(Path::toString).collect(Collectors.joining(","))));
    command.addAll(
        List.of("--class", "org.junit.platform.console.ConsoleLauncher", JUNIT.toString()));
    command.addAll(
        List.of(
            "execute",
            "--disable-banner",
            "--disable-ansi-colors",
            "--fail-if-no-tests",
            "--config=junit.jupiter.extensions.autodetection.enabled=true",
            "--include-engine=junit-jupiter"));
    EXCLUDED_TAGS.forEach(tag -> command.add("--exclude-tag=" + tag));
    command.addAll(selections);
    Stream.of(suites).forEach(suite -> command.add("--select-class=" + suite.getName()));
    String output = Command.run(home.resolve("driver.log"), command);
    output
        .lines()
        .filter(
            line ->
                line.matches(
                    "FIGURE .*|Test run finished.*|\\[ *\\d+ tests (successful|aborted).*"))
        .forEach(line -> System.out.println(home.getFileName() + ": " + line));
    return this;
  }

  String driverLog() throws IOException {
    return Files.readString(home.resolve("driver.log"));
  }

  List<String> executorLogs() {
    try (Stream<Path> files = Files.walk(home)) {
      List<String> logs = new ArrayList<>();
      for (Path log : files.filter(file -> file.endsWith("executor.log")).toList()) {
        logs.add(Files.readString(log));
      }
      return logs;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** An executor may still be stopping when its driver has gone. */
  void assertExecutorsReleased(int executors) {
    Eventually.holds(
        () ->
            assertThat(
                    executorLogs().stream()
                        .filter(log -> log.contains("Released Lockstep's communicators"))
                        .count())
                .as("executors in %s that released", home)
                .isEqualTo(executors));
  }
}
