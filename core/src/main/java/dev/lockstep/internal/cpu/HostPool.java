package dev.lockstep.internal.cpu;

import dev.lockstep.internal.util.OffHeap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * The CPU backend's memory pool. It keeps freed chunks by size, because fresh pages cost more to
 * touch than to fill. A chunk can be handed out again at once, since the main stream orders every
 * access. Not thread safe.
 */
final class HostPool {
  private static final long SMALLEST_STEP = 256;

  private final Map<Long, Deque<Long>> unused = new HashMap<>();
  private long reservedBytes;

  /** Returns 0 if the system refuses. */
  long take(long bytes) {
    long size = chunkSize(bytes);
    Deque<Long> chunks = unused.get(size);
    if (chunks != null && !chunks.isEmpty()) {
      return chunks.pop();
    }
    long address = size < 0 ? 0 : OffHeap.allocate(size);
    if (address != 0) {
      reservedBytes += size;
    }
    return address;
  }

  void give(long address, long bytes) {
    unused.computeIfAbsent(chunkSize(bytes), size -> new ArrayDeque<>()).push(address);
  }

  long reservedBytes() {
    return reservedBytes;
  }

  void trim() {
    unused.forEach(
        (size, chunks) -> {
          chunks.forEach(OffHeap::free);
          reservedBytes -= size * chunks.size();
        });
    unused.clear();
  }

  /**
   * Rounds up by at most a sixteenth, so that buffers of nearly one size can reuse each other's
   * chunks.
   */
  private static long chunkSize(long bytes) {
    long step = Math.max(SMALLEST_STEP, Long.highestOneBit(bytes) / 16);
    return (bytes + step - 1) & -step;
  }
}
