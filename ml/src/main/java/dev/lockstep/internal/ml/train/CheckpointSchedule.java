package dev.lockstep.internal.ml.train;

import dev.lockstep.Communicator;
import dev.lockstep.internal.spark.shim.mllib.Sizes;
import java.io.Serializable;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Saves a long fit's state now and then, so that a lost executor costs only its last steps. */
public final class CheckpointSchedule {
  private static final Logger LOG = LoggerFactory.getLogger(CheckpointSchedule.class);

  /** The driver holds 16 MiB, and the serialised form is a little larger than the arrays. */
  private static final long MAX_BYTES_ON_DRIVER = 14L << 20;

  /** A state is on the heap several times while it is saved, and no fit has reserved that. */
  private static final long MAX_BYTES = Math.min(1L << 30, Runtime.getRuntime().maxMemory() / 32);

  /** Saving may take one part in this many of the time. */
  private static final int PATIENCE = 20;

  private final Communicator comm;
  private final Policy policy;
  private int savedSteps;
  private long notBefore;
  private boolean warned;

  /**
   * When to save.
   *
   * @param interval the steps between two saves, at least; negative for never
   * @param firstNanos the time before the first, since a short fit is cheaper to repeat
   * @param hasFolder whether the application has a checkpoint directory
   */
  public record Policy(int interval, long firstNanos, boolean hasFolder) implements Serializable {
    public static Policy of(int interval, SparkContext context) {
      return new Policy(
          interval, TimeUnit.SECONDS.toNanos(5), context.getCheckpointDir().isDefined());
    }
  }

  /** {@code savedSteps} are those of the checkpoint from which the fit goes on. */
  public CheckpointSchedule(Communicator comm, Policy policy, int savedSteps) {
    this.comm = comm;
    this.policy = policy;
    this.savedSteps = savedSteps;
    this.notBefore = System.nanoTime() + policy.firstNanos;
  }

  /** Returns the state that an earlier attempt saved last. */
  public static <S extends Serializable> Optional<S> saved(Communicator comm, Class<S> type) {
    return comm.checkpoint(byte[].class).map(bytes -> type.cast(Serialized.read(bytes)));
  }

  /** Has rank 0 save the state after so many steps, if that is due. */
  public void offer(int steps, LongSupplier bytes, Supplier<Serializable> state) {
    long start = System.nanoTime();
    if (comm.rank() > 0
        || policy.interval < 0
        || steps < savedSteps + policy.interval
        || start - notBefore < 0) {
      return;
    }
    if (bytes.getAsLong() <= (policy.hasFolder ? MAX_BYTES : MAX_BYTES_ON_DRIVER)) {
      comm.saveCheckpoint(Serialized.write(state.get()));
    } else if (!warned) {
      warned = true;
      LOG.warn(
          "A fit's state of {} is too large to save, so a lost executor would cost all since the"
              + " last save.{}",
          Sizes.format(bytes.getAsLong()),
          policy.hasFolder
              ? " Raise spark.executor.memory, which helps up to 1 GiB."
              : " Set a checkpoint directory.");
    }
    savedSteps = steps;
    notBefore = start + PATIENCE * (System.nanoTime() - start);
  }
}
