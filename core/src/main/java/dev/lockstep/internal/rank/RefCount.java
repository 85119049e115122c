package dev.lockstep.internal.rank;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the users of some memory, from one, and frees it when the last has gone. Thread safe. */
final class RefCount {
  private final AtomicInteger users = new AtomicInteger(1);
  private final Runnable free;

  RefCount(Runnable free) {
    this.free = free;
  }

  void retain() {
    users.incrementAndGet();
  }

  void release() {
    if (users.decrementAndGet() == 0) {
      free.run();
    }
  }
}
