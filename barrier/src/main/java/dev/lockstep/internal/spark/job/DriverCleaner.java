package dev.lockstep.internal.spark.job;

import dev.lockstep.internal.util.Threads;
import java.lang.ref.Cleaner;

/** The driver's one thread that frees what belonged to objects that were garbage-collected. */
public final class DriverCleaner {
  private static final Cleaner CLEANER = Cleaner.create(body -> Threads.create("cleaner", body));

  private DriverCleaner() {}

  /** The release must not refer to the owner. It runs at most once. */
  public static Cleaner.Cleanable register(Object owner, Runnable release) {
    return CLEANER.register(owner, release);
  }
}
