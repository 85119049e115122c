package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;
import dev.lockstep.internal.backend.DeviceQueue;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Queues copies. CUDA blocks the caller of one from host memory to host memory until the stream
 * reaches it, with no deadline. So such a copy, which spilled data needs, goes through the device.
 */
final class Copier implements AutoCloseable {
  private static final Copier DIRECT = new Copier(null);

  private final @Nullable OwnedView scratch;

  private Copier(@Nullable OwnedView scratch) {
    this.scratch = scratch;
  }

  /** {@code bytes} is the length of the longest copy. */
  static Copier of(TaskDevice device, boolean hostToHost, long bytes) {
    return hostToHost && bytes > 0
        ? new Copier(
            device.buffers().reserve(ElementType.INT8, Math.min(bytes, device.workspaceBytes())))
        : DIRECT;
  }

  /** Returns the views that a step with this copier uses. */
  List<View> with(View... views) {
    return scratch == null
        ? List.of(views)
        : Stream.concat(Stream.of(views), Stream.of(scratch)).toList();
  }

  void copy(DeviceQueue queue, long to, long from, long bytes) {
    for (long done = 0; scratch != null && done < bytes; done += scratch.bytes()) {
      long piece = Math.min(scratch.bytes(), bytes - done);
      queue.copy(scratch.start(), from + done, piece);
      queue.copy(to + done, scratch.start(), piece);
    }
    if (scratch == null && bytes > 0) {
      queue.copy(to, from, bytes);
    }
  }

  @Override
  public void close() {
    if (scratch != null) {
      scratch.close();
    }
  }
}
