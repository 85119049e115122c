package dev.lockstep.internal.util;

import java.util.concurrent.atomic.AtomicInteger;

/** A reference count, from one, that frees some memory when it reaches zero. Thread safe. */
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
