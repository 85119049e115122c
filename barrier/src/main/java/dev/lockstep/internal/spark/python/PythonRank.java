package dev.lockstep.internal.spark.python;

import dev.lockstep.Communicator;
import dev.lockstep.internal.spark.shim.FeedRdd;
import java.io.IOException;
import java.io.Serializable;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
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
public record PythonRank(RDD<byte[]> worker) implements Serializable {
  /** Returns what the function yields. It is public only because a serialisable lambda calls it. */
  public Stream<byte[]> stream(Communicator comm, Iterator<byte[]> batches) throws IOException {
    WorkerChannel channel = new WorkerChannel(comm);
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> channel.close());
    Iterator<byte[]> outputs =
        FeedRdd.feed(worker, new Inputs(Welcome.of(comm, channel), batches, channel));
    return StreamSupport.stream(
        Spliterators.spliteratorUnknownSize(outputs, Spliterator.ORDERED), false);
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
