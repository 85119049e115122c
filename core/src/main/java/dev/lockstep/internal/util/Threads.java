package dev.lockstep.internal.util;

/** The factory of Lockstep's background threads. */
public final class Threads {
  private Threads() {}

  public static Thread start(String name, Runnable body) {
    Thread thread = create(name, body);
    thread.start();
    return thread;
  }

  /** Makes a daemon that keeps none of the task's inheritable state alive. */
  public static Thread create(String name, Runnable body) {
    Thread thread = new Thread(null, body, "lockstep-" + name, 0, false);
    thread.setDaemon(true);
    return thread;
  }
}
