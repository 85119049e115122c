package dev.lockstep.e2e;

import dev.lockstep.Communicator;
import dev.lockstep.internal.util.Threads;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;

/** What a test does to the executors of its own cluster. */
public final class Sabotage {
  private Sabotage() {}

  /** Sends KILL or STOP to this process. */
  public static void signalSelf(String signal) throws Exception {
    signal(signal, ProcessHandle.current());
  }

  /** Returns at once, and sends the signal when a thread of this name has started. */
  static void signalSelfOnceThreadRuns(String signal, String name) {
    FutureTask<Void> watch =
        new FutureTask<>(
            () -> {
              while (Thread.getAllStackTraces().keySet().stream()
                  .noneMatch(thread -> thread.getName().equals(name))) {
                Thread.sleep(2);
              }
              signalSelf(signal);
              return null;
            });
    Threads.start("sabotage", watch);
  }

  /** On the driver of a local cluster, stops the next executor that it starts. */
  static Future<ProcessHandle> freezeNextExecutor() {
    List<ProcessHandle> known = ProcessHandle.current().children().toList();
    FutureTask<ProcessHandle> watch =
        new FutureTask<>(
            () -> {
              for (; ; Thread.sleep(20)) {
                for (ProcessHandle child : ProcessHandle.current().children().toList()) {
                  if (!known.contains(child)
                      && child.info().command().orElse("").endsWith("/java")) {
                    signal("STOP", child);
                    return child;
                  }
                }
              }
            });
    Threads.start("sabotage", watch);
    return watch;
  }

  static void signal(String signal, ProcessHandle process) throws Exception {
    new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid()).start().waitFor();
  }

  /** Deletes the map output on this executor, as a failed disk would. */
  public static void loseShuffleFiles() throws IOException {
    for (File folder : SparkEnv.get().blockManager().diskBlockManager().localDirs()) {
      try (Stream<Path> files = Files.walk(folder.toPath())) {
        for (Path file :
            files.filter(path -> path.getFileName().toString().startsWith("shuffle_")).toList()) {
          Files.deleteIfExists(file);
        }
      }
    }
  }

  /** Breaks one of this rank's control connections, as a network would. */
  public static void cutConnection(Communicator comm) throws Exception {
    Object reached = comm;
    for (String name : List.of("context", "cachedComm", "control", "sockets")) {
      Field field = reached.getClass().getDeclaredField(name);
      field.setAccessible(true);
      reached = field.get(reached);
    }
    ((SocketChannel) ((List<?>) reached).get(0)).shutdownOutput();
  }
}
