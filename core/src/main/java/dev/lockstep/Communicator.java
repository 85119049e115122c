package dev.lockstep;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One task's handle on the ranks of its barrier stage, or on some of them.
 *
 * <p>Every rank must make the same collective calls in the same order. Calls on device memory
 * return at once and run in that order; calls on heap arrays and objects block. A call with a bad
 * argument is refused before anything is sent, and leaves the communicator usable. Any other
 * failure, here or on a peer, fails every later call and the task, even if the exception is caught.
 *
 * <p>An input and an output have one type, and do not overlap unless a method says how they may.
 * <em>Parts</em> lie one after another in rank order, and {@code counts} has their lengths. Any
 * length may be zero.
 *
 * <p>The handle belongs to the task: it needs no closing, and throws {@link IllegalStateException}
 * once the task has ended. Any thread may call it, and calls take effect one at a time. Only
 * Lockstep implements the interfaces of this package, and later releases add methods to them.
 */
public interface Communicator {
  /** The colour of a rank that joins no part of a {@link #split}. */
  int NO_COLOR = -1;

  /**
   * Returns this rank, from 0 to {@code size() - 1}. Except in a split, it is the task's partition
   * id.
   */
  int rank();

  /** Returns the number of ranks. */
  int size();

  /** Returns this rank's device: its GPU, or off-heap memory on the CPU backend. */
  Device device();

  /** Replaces each element with its reduction over all ranks. Every rank gets the same bits. */
  default Work allReduce(DeviceView data, ReduceOp op) {
    return allReduce(data, data, op);
  }

  /** Writes the reduction of all ranks' {@code input} to {@code output}, which may be the input. */
  Work allReduce(DeviceView input, DeviceView output, ReduceOp op);

  /** Reduces a heap array over all ranks, in place, and waits for the result. */
  void allReduce(double[] data, ReduceOp op);

  /** Reduces a heap array over all ranks, in place, and waits for the result. */
  void allReduce(float[] data, ReduceOp op);

  /** Reduces a heap array over all ranks, in place, and waits for the result. */
  void allReduce(long[] data, ReduceOp op);

  /** Reduces a heap array over all ranks, in place, and waits for the result. */
  void allReduce(int[] data, ReduceOp op);

  /** Reduces a heap array of signed bytes over all ranks, in place, and waits for the result. */
  void allReduce(byte[] data, ReduceOp op);

  /** Reduces many views in place, of any types, for about the price of one call for each type. */
  Work allReduceFused(List<? extends DeviceView> data, ReduceOp op);

  /** Replaces every rank's elements with those of rank {@code root}. */
  default Work broadcast(DeviceView data, int root) {
    return broadcast(data, data, root);
  }

  /** Fills every rank's {@code output} from the root's {@code input}. Others may pass null. */
  Work broadcast(@Nullable DeviceView input, DeviceView output, int root);

  /** Fills a heap array from that of rank {@code root}, and waits for it. */
  void broadcast(double[] data, int root);

  /** Fills a heap array from that of rank {@code root}, and waits for it. */
  void broadcast(float[] data, int root);

  /** Fills a heap array from that of rank {@code root}, and waits for it. */
  void broadcast(long[] data, int root);

  /** Fills a heap array from that of rank {@code root}, and waits for it. */
  void broadcast(int[] data, int root);

  /** Fills a heap array from that of rank {@code root}, and waits for it. */
  void broadcast(byte[] data, int root);

  /**
   * Replaces the root's elements with their reduction over all ranks. The other ranks' are
   * unchanged.
   */
  default Work reduce(DeviceView data, ReduceOp op, int root) {
    return reduce(data, data, op, root);
  }

  /** Writes the reduction to the root's {@code output}. The other ranks may pass null for it. */
  Work reduce(DeviceView input, @Nullable DeviceView output, ReduceOp op, int root);

  /**
   * Fills {@code output} with every rank's {@code input}, as equal parts. To work in place, pass
   * this rank's part of the output as the input.
   */
  Work allGather(DeviceView input, DeviceView output);

  /** Gathers parts of different lengths. Every rank passes the same counts. */
  Work allGather(DeviceView input, DeviceView output, long[] counts);

  /**
   * Reduces the inputs, and writes this rank's equal part of the result to {@code output}. To work
   * in place, pass this rank's part of the input as the output.
   */
  Work reduceScatter(DeviceView input, DeviceView output, ReduceOp op);

  /** Reduces and scatters parts of different lengths. Every rank passes the same counts. */
  Work reduceScatter(DeviceView input, long[] counts, DeviceView output, ReduceOp op);

  /**
   * Sends the input's equal part i to rank i, and fills the output's part i from rank i. The two
   * may overlap, at the price of a copy.
   */
  Work allToAll(DeviceView input, DeviceView output);

  /** Exchanges parts of different lengths. Each count must equal the one at its other end. */
  Work allToAll(DeviceView input, long[] sendCounts, DeviceView output, long[] receiveCounts);

  /**
   * Fills the root's {@code output} with every rank's {@code input}, as equal parts. The root may
   * pass its part of the output as the input, and the others may pass null for the output.
   */
  Work gather(DeviceView input, @Nullable DeviceView output, int root);

  /** Gathers parts of different lengths. Only the root needs the output and the counts. */
  Work gather(DeviceView input, @Nullable DeviceView output, long @Nullable [] counts, int root);

  /**
   * Fills each rank's {@code output} with its equal part of the root's {@code input}. The root may
   * pass its part of the input as the output, and the others may pass null for the input.
   */
  Work scatter(@Nullable DeviceView input, DeviceView output, int root);

  /** Scatters parts of different lengths. Only the root needs the input and the counts. */
  Work scatter(@Nullable DeviceView input, long @Nullable [] counts, DeviceView output, int root);

  /**
   * Sends to a rank, whose next {@link #receive} from this one must have the same type and length.
   * Later calls wait for that receive, so ranks that send to each other, or in a ring, must put
   * their sends and receives in a {@link #group}.
   */
  Work send(DeviceView data, int peer);

  /** Receives what a rank passes to {@link #send}. */
  Work receive(DeviceView data, int peer);

  /**
   * Starts together the calls that this thread makes in {@code calls}, on this communicator or any
   * other of the task. Their sends and receives cannot block each other. Ranks must put the same
   * collectives in a group.
   *
   * <p>Nothing starts before the outermost group ends, so no call in it may block, wait, or use
   * memory that another writes. If {@code calls} throws, nothing of the group starts.
   */
  Work group(GroupedCalls calls);

  /**
   * Records the kernels, arithmetic, copies and collectives that this thread makes in {@code
   * calls}, on this communicator or any other of the task. None of them runs until the graph is
   * launched. Java code in {@code calls} runs once, now, so sizes, scalars and buffers are fixed.
   *
   * <p>If there are collectives, sends or receives, their other ranks must capture them too, and
   * this waits for that. The graph keeps the memory of its buffers until it is closed. A call that
   * blocks, uses a Java array or names a stream throws {@link IllegalStateException} in a capture.
   */
  @Experimental
  default Graph capture(GroupedCalls calls) {
    throw new UnsupportedOperationException(getClass().getName() + " lacks capture().");
  }

  /** Waits until every rank has made this call, and this rank's earlier calls have finished. */
  void barrier();

  /**
   * Divides the ranks, and waits for that. Those with one colour form a communicator, ranked by key
   * and then by their rank here. It is kept for later jobs that split in the same way.
   *
   * @return null for {@link #NO_COLOR}
   */
  default @Nullable Communicator split(int color, int key) {
    return split(color, key, Map.of());
  }

  /**
   * Like {@link #split(int, int)}, with some of this communicator's options replaced. All ranks of
   * a colour must pass the same options.
   */
  @Nullable Communicator split(int color, int key, Map<String, String> options);

  /**
   * Returns this communicator with one difference: each call waits for what is on the stream at the
   * moment of the call. What is queued there afterwards does not delay it.
   */
  Communicator onStream(DeviceStream stream);

  /**
   * Returns a buffer of zeros that is registered with this communicator as a symmetric window, for
   * NCCL's fastest algorithms and {@link CtaPolicy#ZERO}. Every rank must call it, with the same
   * size. In a later collective, every rank must use the same window and offset, or the job fails.
   * It blocks and bypasses the pool, so keep it out of loops.
   */
  DeviceBuffer allocateWindow(ElementType type, long count);

  /** Returns the root's object: on the other ranks, a copy made with Spark's Kryo. */
  <T extends @Nullable Object> T broadcastObject(@Nullable T value, int root);

  /** Returns a copy of every rank's object, by rank. */
  <T extends @Nullable Object> List<T> allGatherObjects(T value);

  /** Merges the ranks' objects in rank order, and gives every rank the one result. */
  <T extends @Nullable Object> T allReduceObjects(T value, Combiner<T> combiner);

  /**
   * Reads this rank's rows into memory, and cuts them into as many batches as every other rank
   * gets, so that a loop with a collective in it ends everywhere at once. Every rank must call it.
   * The rows keep their order, and the batches' sizes differ by at most one; a rank with few rows
   * gets some empty ones.
   */
  <T> List<List<T>> batches(Iterator<T> rows, int maxBatchSize);

  /** Returns how many earlier attempts of this job were lost. */
  int attempt();

  /**
   * Saves an object for every rank of a later attempt of this {@code run}. Up to 16 MiB stay on the
   * driver, and up to 2 GiB go to Spark's checkpoint directory, which must then be set. A job has
   * one checkpoint, so that its ranks cannot resume from different steps: any rank may save, and
   * the last to do so wins. It waits for this rank's calls, and saves nothing after a failure.
   */
  void saveCheckpoint(Object state);

  /** Returns a copy of what earlier attempts saved last. */
  <T> Optional<T> checkpoint(Class<T> type);
}
