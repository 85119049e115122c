package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * A standalone Spark over four hosts, which are namespaces on a bridge that leads nowhere else. The
 * host {@code driver} has the master, and each other a worker. All ends with its processes.
 */
final class Hosts implements AutoCloseable {
  static final List<String> NAMES = List.of("driver", "a", "b", "c");
  static final Path SPARK = Submission.spark("4");
  static final int WORKER_PORT = 7078;
  private static final String SWITCH = "switch";
  private static final List<String> UNSHARE = List.of("unshare", "--net", "--uts", "--mount");

  private final Path folder =
      Files.createTempDirectory(
          Files.createDirectories(Submission.TARGET.resolve("e2e")), "hosts-");
  private final boolean ipv6;
  private final Map<String, Long> holders = new HashMap<>();
  private final List<Process> processes = new ArrayList<>();

  Hosts(boolean ipv6) throws IOException {
    this.ipv6 = ipv6;
  }

  /** Makes the hosts, or skips the test where that is not allowed. */
  void connect() throws Exception {
    Process trial =
        new ProcessBuilder(
                "sh",
                "-c",
                String.join(" ", UNSHARE)
                    + " sh -c 'ip link add x type bridge && nft list ruleset'")
            .redirectErrorStream(true)
            .start();
    String refusal = new String(trial.getInputStream().readAllBytes(), UTF_8);
    assumeTrue(trial.waitFor() == 0, "Test hosts need root, iproute2 and nftables: " + refusal);
    hold(SWITCH);
    run(SWITCH, "ip link add bridge type bridge mcast_snooping 0 && ip link set dev bridge up");
    for (String name : NAMES) {
      hold(name);
      run(
          SWITCH,
          "ip link add to-%s type veth peer name eth0 netns %d && ip link set to-%1$s master bridge up"
              .formatted(name, holders.get(name)));
      Files.writeString(
          hostsFile(name),
          NAMES.stream()
              .map(other -> address(other) + " " + other + "\n")
              .collect(
                  Collectors.joining("", ipv6 ? "::1 localhost\n" : "127.0.0.1 localhost\n", "")));
      run(
          name,
          "hostname %s && mount --bind %s /etc/hosts && ip link set lo up && ip link set eth0 up && ip address add %s dev eth0 %s"
              .formatted(
                  name,
                  hostsFile(name),
                  address(name) + (ipv6 ? "/64" : "/24"),
                  ipv6 ? "nodad" : ""));
    }
  }

  /** The namespaces last until this process's input closes, so not beyond the test's JVM. */
  private void hold(String name) throws IOException {
    Process holder = new ProcessBuilder(with(UNSHARE, "sh", "-c", "echo && exec cat")).start();
    processes.add(holder);
    assertThat(holder.getInputStream().read()).isEqualTo('\n');
    holders.put(name, holder.pid());
  }

  String address(String name) {
    return (ipv6 ? "fd00::" : "10.0.0.") + (1 + NAMES.indexOf(name));
  }

  Path hostsFile(String name) {
    return folder.resolve(name + ".hosts");
  }

  String master() {
    return "spark://" + (ipv6 ? "[" + address("driver") + "]" : "driver") + ":7077";
  }

  /** Returns the start of a command that runs on a host. Spark finds its own IPv4 address. */
  List<String> on(String name) {
    List<String> enter =
        List.of(
            "nsenter",
            "--target",
            holders.get(name).toString(),
            "--net",
            "--uts",
            "--mount",
            "--wd=" + Path.of("").toAbsolutePath(),
            "env",
            "--unset=SPARK_LOCAL_IP",
            "SPARK_HOME=" + SPARK);
    return ipv6 && NAMES.contains(name)
        ? with(enter, "SPARK_PREFER_IPV6=true", "SPARK_LOCAL_IP=[" + address(name) + "]")
        : enter;
  }

  String run(String name, String script) throws Exception {
    return Command.run(
        Files.createTempFile(folder, name, ".log"), with(on(name), "sh", "-c", script));
  }

  /** Starts the master and the workers, with these system properties. */
  void startSpark(List<String> settings) throws Exception {
    for (String name : NAMES) {
      List<String> command =
          with(
              on(name),
              "SPARK_SCALA_VERSION=2.13",
              "timeout",
              "20m",
              Path.of(System.getProperty("java.home"), "bin/java").toString(),
              "-Xmx256m",
              "-cp",
              SPARK + "/jars/*");
      settings.forEach(setting -> command.add("-D" + setting));
      command.addAll(
          name.equals("driver")
              ? List.of(
                  "-Dspark.master.rest.enabled=false",
                  "org.apache.spark.deploy.master.Master",
                  "--port",
                  "7077")
              : List.of(
                  "org.apache.spark.deploy.worker.Worker",
                  "--port",
                  Integer.toString(WORKER_PORT),
                  "--cores",
                  "1",
                  "--memory",
                  "1g",
                  "--work-dir",
                  folder.resolve(name).toString(),
                  master()));
      if (name.equals("driver") && !ipv6) {
        command.addAll(List.of("--host", name));
      }
      Path log = folder.resolve(name + "-spark.log");
      processes.add(Command.start(log, command));
      // A worker that finds no master waits ten seconds before it tries again.
      while (name.equals("driver") && !Files.readString(log).contains("ALIVE")) {
        assertThat(processes.get(processes.size() - 1).waitFor(100, TimeUnit.MILLISECONDS))
            .as("the master ended: see %s", log)
            .isFalse();
      }
    }
  }

  static List<String> with(List<String> start, String... rest) {
    List<String> command = new ArrayList<>(start);
    command.addAll(List.of(rest));
    return command;
  }

  @Override
  public void close() {
    processes.forEach(Command::end);
  }
}
