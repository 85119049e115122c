package dev.lockstep.internal.util;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the users of some memory, from one, and frees it when the last has gone. Thread safe. */
public final class RefCount {
  private final AtomicInteger users = new AtomicInteger(1);
  private final Runnable free;

  public RefCount(Runnable free) {
    this.free = free;
  }

  public void retain() {
    users.incrementAndGet();
  }

  public void release() {
    if (users.decrementAndGet() == 0) {
      free.run();
    }
  }
}
