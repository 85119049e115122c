package dev.lockstep;

/**
 * One task's handle on the ranks of its barrier stage.
 *
 * <p>Every rank must make the same collective calls in the same order. Calls on device memory
 * return at once and run in that order; calls on heap arrays block. A call with a bad argument is
 * refused before anything is sent, and leaves the communicator usable. Any other failure, here or
 * on a peer, fails every later call and the task, even if the exception is caught.
 *
 * <p>The handle belongs to the task: it needs no closing, and throws {@link IllegalStateException}
 * once the task has ended. Any thread may call it. Only Lockstep implements the interfaces of this
 * package, and later releases add methods to them.
 */
public interface Communicator {
  /** Returns this task's rank, from 0 to {@code size() - 1}: the index of its partition. */
  int rank();

  /** Returns the number of ranks. */
  int size();

  /** Returns this rank's device: its GPU, or off-heap memory on the CPU backend. */
  Device device();

  /** Replaces each element with its reduction over all ranks. Every rank gets the same bits. */
  Work allReduce(DeviceView data, ReduceOp op);

  /**
   * Writes the reduction of all ranks' {@code input} to {@code output}. The two must have one type
   * and length, and be the same memory or not overlap.
   */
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

  /** Replaces every rank's elements with those of rank {@code root}. */
  Work broadcast(DeviceView data, int root);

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

  /** Waits until every rank has made this call, and this rank's earlier calls have finished. */
  void barrier();
}
