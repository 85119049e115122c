package dev.lockstep.e2e;

import dev.lockstep.Communicator;
import java.lang.reflect.Field;
import java.nio.channels.SocketChannel;
import java.util.List;

/** What a rank does to its own executor. */
public final class Sabotage {
  private Sabotage() {}

  /** Sends KILL or STOP to this process. */
  public static void signalSelf(String signal) throws Exception {
    new ProcessBuilder("sh", "-c", "kill -" + signal + " " + ProcessHandle.current().pid())
        .start()
        .waitFor();
  }

  /** Breaks one of this rank's control connections, as a network would. */
  public static void cutConnection(Communicator comm) throws Exception {
    Object reached = comm;
    for (String name : List.of("session", "group", "control", "sockets")) {
      Field field = reached.getClass().getDeclaredField(name);
      field.setAccessible(true);
      reached = field.get(reached);
    }
    ((SocketChannel) ((List<?>) reached).get(0)).shutdownOutput();
  }
}
