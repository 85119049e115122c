package dev.lockstep.internal.spark.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.Communicator;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.spark.shim.FeedRdd;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * A rank whose function runs in a Python worker. The worker's first input tells it of its rank and
 * its channel, and the others are the rank's batches.
 *
 * @param worker the RDD of the function, over a {@link FeedRdd}
 */
record PythonRank(RDD<byte[]> worker) implements RankFunction<byte[], Iterator<byte[]>> {
  /** The first byte of an output that is a traceback, and not a result. */
  private static final byte FAILED = 1;

  /** An exception in Python. Its text says it all, so it has no stack trace. */
  static final class PythonError extends RuntimeException {
    private static final long serialVersionUID = 1;

    PythonError(String traceback) {
      super(traceback, null, false, false);
    }

    @Override
    @SuppressWarnings("OverrideThrowableToString") // The name of this class would only be noise.
    public String toString() {
      return String.valueOf(getMessage());
    }
  }

  @Override
  public Iterator<byte[]> call(Communicator comm, Iterator<byte[]> batches) throws IOException {
    WorkerChannel channel = new WorkerChannel(comm);
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> channel.close());
    Iterator<byte[]> outputs =
        FeedRdd.feed(worker, new Inputs(Welcome.of(comm, channel), batches, channel));
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return outputs.hasNext();
      }

      @Override
      public byte[] next() {
        byte[] output = outputs.next();
        if (output[0] == FAILED) {
          throw new PythonError(new String(output, 1, output.length - 1, UTF_8));
        }
        return Arrays.copyOfRange(output, 1, output.length);
      }
    };
  }

  /**
   * Spark reuses only a worker that has read its input to the end. So the input ends once the
   * function has, and batches that it did not want are never computed.
   */
  private static final class Inputs implements Iterator<byte[]> {
    private final Iterator<byte[]> batches;
    private final WorkerChannel channel;
    private byte @Nullable [] ahead;

    Inputs(byte[] welcome, Iterator<byte[]> batches, WorkerChannel channel) {
      this.ahead = welcome;
      this.batches = batches;
      this.channel = channel;
    }

    @Override
    public boolean hasNext() {
      if (ahead == null && !channel.hasEnded() && batches.hasNext()) {
        ahead = batches.next();
      }
      return ahead != null;
    }

    @Override
    public byte[] next() {
      byte[] next = hasNext() ? ahead : null;
      if (next == null) {
        throw new NoSuchElementException();
      }
      ahead = null;
      return next;
    }
  }
}
