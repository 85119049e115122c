package dev.lockstep.internal.gpu.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.net.Sockets;
import dev.lockstep.internal.spi.DeviceRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * NCCL's variables as NCCL will see them: the process's own, and below those the ones in its
 * configuration files. Lockstep adds its defaults only where neither has a value. Not thread safe.
 */
public final class NcclEnvironment {
  private static final Logger LOG = LoggerFactory.getLogger(NcclEnvironment.class);
  private static final String HOST_ID = "NCCL_HOSTID";
  private static final String INTERFACE = "NCCL_SOCKET_IFNAME";

  private final Map<String, String> variables;
  private final BiConsumer<String, String> export;

  /**
   * {@code library} is its name in its files' names, and {@code export} sets a variable of the
   * process.
   */
  NcclEnvironment(
      String library,
      Map<String, String> process,
      Path home,
      Path etc,
      BiConsumer<String, String> export) {
    this.variables = new TreeMap<>(process);
    this.export = export;
    String named = process.getOrDefault("NCCL_CONF_FILE", "");
    read(named.isEmpty() ? home.resolve("." + library + ".conf") : Path.of(named));
    read(etc.resolve(library + ".conf"));
  }

  public static NcclEnvironment ofProcess(String library) {
    return new NcclEnvironment(
        library,
        System.getenv(),
        Path.of(System.getProperty("user.home")),
        Path.of("/etc"),
        ProcessEnvironment::set);
  }

  /** NCCL trims nothing, and takes the first value of each name. */
  private void read(Path file) {
    try {
      for (String line : Files.readAllLines(file, ISO_8859_1)) {
        String[] parts = line.split("=", 2);
        if (parts.length == 2 && !line.startsWith("#")) {
          variables.putIfAbsent(parts[0], parts[1]);
        }
      }
    } catch (IOException absent) {
      // NCCL skips it too.
    }
  }

  public Map<String, String> variables() {
    return variables;
  }

  /**
   * Sets the variables that NCCL reads only once, and so must come before it is loaded. Returns
   * {@code NCCL_HOSTID}, or the empty string.
   */
  public String prepare(DeviceRequest request) {
    String hostId = hostId(request.options().get(Setting.SHARE_GPUS));
    useInterfaceOf(request.host());
    keepGraphsFromRegistering();
    return hostId;
  }

  /**
   * Lists NCCL's variables, except {@code NCCL_COMM_ID}, since whoever knows that can join a
   * communicator.
   */
  public List<String> describe() {
    return variables.entrySet().stream()
        .filter(
            variable ->
                variable.getKey().matches("[NR]CCL_.*")
                    && !variable.getKey().equals("NCCL_COMM_ID"))
        .map(variable -> variable.getKey() + "=" + variable.getValue())
        .toList();
  }

  /** Returns whether the variable had no value, and so got this one. */
  boolean setDefault(String name, String value) {
    boolean absent = variables.putIfAbsent(name, value) == null;
    if (absent) {
      export.accept(name, value);
    }
    return absent;
  }

  /** NCCL accepts two ranks on one GPU only if it takes them for different hosts. */
  private String hostId(boolean shareGpus) {
    if (!shareGpus) {
      return variables.getOrDefault(HOST_ID, "");
    }
    String id = "lockstep-" + UUID.randomUUID();
    export.accept(HOST_ID, id);
    LOG.warn(
        "{} is on: ranks take turns on a GPU and talk through sockets. It is for development.",
        Setting.SHARE_GPUS);
    return id;
  }

  /**
   * NCCL would register a graph's buffers, so that peers use them directly. Ours are from a pool,
   * which other GPUs cannot reach and which unmaps what is idle.
   */
  private void keepGraphsFromRegistering() {
    boolean unused = setDefault("NCCL_GRAPH_REGISTER", "0");
  }

  /**
   * YARN's isolation denies a container the other GPUs' device files, but keeps the host's name.
   * NCCL then takes the host's executors for neighbours, and fails to open each other's buffers.
   *
   * @param mayOpen says of a device file whether this process may
   */
  public void avoidDeniedGpus(Path devices, Predicate<Path> mayOpen) {
    long denied =
        LibraryFolders.children(devices, "nvidia[0-9]*").stream().filter(mayOpen.negate()).count();
    if (denied > 0 && setDefault("NCCL_P2P_DISABLE", "1")) {
      boolean unused = setDefault("NCCL_NVLS_ENABLE", "0");
      LOG.warn(
          "This container may not open {} of its host's GPUs, so NCCL goes through host memory in"
              + " place of NVLink. To use NVLink, give one executor all of a host's GPUs.",
          denied);
    }
  }

  /** NCCL's own guess can be a container bridge that no peer reaches. Spark's is known to work. */
  void useInterfaceOf(String host) {
    try {
      String network = Sockets.interfaceOf(host).orElse("");
      if (!network.isEmpty() && setDefault(INTERFACE, "=" + network)) {
        LOG.info("NCCL's sockets use {}, as Spark does. {} overrides that.", network, INTERFACE);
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
