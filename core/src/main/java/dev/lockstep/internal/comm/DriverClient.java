package dev.lockstep.internal.comm;

import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import java.util.Optional;

/** A rank's line to whoever runs its job, and may run it again. Thread safe. */
public interface DriverClient {
  /** Counts from 0. */
  int attempt();

  /** Returns what earlier attempts saved last. */
  Optional<byte[]> checkpoint();

  void save(byte[] checkpoint, Wait wait);

  /** Passes on the stage's first failure. It waits only briefly, and never throws. */
  void report(Failure failure);

  /** On a task's thread, returns the exception with which its input turned out to be lost. */
  default Optional<Throwable> lostInput() {
    return Optional.empty();
  }

  /** For a stage that Spark runs alone. */
  record None(int attempt) implements DriverClient {
    @Override
    public Optional<byte[]> checkpoint() {
      return Optional.empty();
    }

    @Override
    public void save(byte[] checkpoint, Wait wait) {
      Warnings.once("saveCheckpoint() has no effect outside Lockstep's run() and foreach().");
    }

    @Override
    public void report(Failure failure) {
      // The task's exception is all that the driver gets.
    }
  }
}
