package dev.lockstep.internal.gpu.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.internal.spi.BackendException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds how NCCL has connected ranks. No call tells that, so it reads NCCL's log. Thread safe. */
public final class TransportLog {
  private static final Pattern CHANNEL =
      Pattern.compile(
          "(\\d+)\\[\\w+] -> (\\d+)\\[\\w+] (?:\\[send] )?via"
              + " (P2P|SHM|NET/[^/\\s]+)(\\S*/GDRDMA)?");

  private @Nullable Path file;

  /** Has NCCL log to a file, unless the user wants that log. It must come before NCCL is loaded. */
  public synchronized void start(NcclEnvironment environment, BiConsumer<String, String> export) {
    if (file != null
        || environment.variables().getOrDefault("NCCL_DEBUG", "").matches("(?i)INFO|TRACE")) {
      return;
    }
    try {
      file = Files.createTempFile("lockstep-nccl-", ".log");
    } catch (IOException e) {
      throw new BackendException("cannot make a temporary file for NCCL's log: " + e, e);
    }
    file.toFile().deleteOnExit();
    Map.of("NCCL_DEBUG", "INFO", "NCCL_DEBUG_SUBSYS", "INIT", "NCCL_DEBUG_FILE", file.toString())
        .forEach(export);
  }

  /** Returns by peer how a rank sends to it. */
  public synchronized Map<Integer, String> of(int rank) {
    try {
      return file == null ? Map.of() : parse(Files.readString(file, ISO_8859_1), rank);
    } catch (IOException e) {
      throw new BackendException("cannot read NCCL's log: " + e, e);
    }
  }

  static Map<Integer, String> parse(String log, int rank) {
    Map<Integer, String> byPeer = new TreeMap<>();
    CHANNEL
        .matcher(log)
        .results()
        .filter(channel -> Integer.parseInt(channel.group(1)) == rank)
        .forEach(
            channel ->
                byPeer.put(
                    Integer.parseInt(channel.group(2)),
                    channel.group(3) + (channel.group(4) == null ? "" : " with GPUDirect")));
    return byPeer;
  }
}
