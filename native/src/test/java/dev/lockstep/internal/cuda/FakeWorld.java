package dev.lockstep.internal.cuda;

import dev.lockstep.internal.util.OffHeap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/**
 * The state that the ranks of one fake communicator share. After an abort, every wait ends with no
 * result.
 */
final class FakeWorld {
  final Set<Integer> gpus = ConcurrentHashMap.newKeySet();

  /** By split and rank. */
  final Map<Integer, Map<Integer, Integer>> colors = new ConcurrentHashMap<>();

  private final Phaser steps;
  private final long[] inputs;
  private final Map<List<Integer>, Queue<byte[]>> mail = new ConcurrentHashMap<>();

  FakeWorld(int size) {
    steps = new Phaser(size);
    inputs = new long[size];
  }

  int size() {
    return inputs.length;
  }

  void abort() {
    steps.forceTermination();
  }

  /** {@code compute} gets all ranks' inputs and a place for the result. An output may be 0. */
  void meet(int rank, long input, long output, long bytes, BiConsumer<long[], Long> compute) {
    long result = OffHeap.allocate(bytes);
    inputs[rank] = input;
    if (steps.arriveAndAwaitAdvance() >= 0) {
      compute.accept(inputs, result);
    }
    if (steps.arriveAndAwaitAdvance() >= 0 && output != 0) {
      OffHeap.copy(output, result, bytes);
    }
    OffHeap.free(result);
  }

  void send(int from, int to, long address, int bytes) {
    byte[] message = new byte[bytes];
    OffHeap.toArray(message, 0, address, bytes);
    box(from, to).add(message);
  }

  void receive(int from, int to, long address, int bytes) {
    while (box(from, to).isEmpty() && !steps.isTerminated()) {
      LockSupport.parkNanos(100_000);
    }
    byte[] message = box(from, to).poll();
    if (message != null) {
      OffHeap.fromArray(address, message, 0, Math.min(bytes, message.length));
    }
  }

  private Queue<byte[]> box(int from, int to) {
    return mail.computeIfAbsent(List.of(from, to), pair -> new ConcurrentLinkedQueue<>());
  }
}
