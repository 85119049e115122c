package dev.lockstep.internal.buffer;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.BackendStream;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Queues copies. CUDA blocks the caller of one from host memory to host memory until the stream
 * reaches it, with no deadline. So such a copy, which spilled data needs, goes through the device.
 */
final class CopyPath implements AutoCloseable {
  private static final CopyPath DIRECT = new CopyPath(null);

  private final @Nullable TaskBuffer scratch;

  private CopyPath(@Nullable TaskBuffer scratch) {
    this.scratch = scratch;
  }

  /** {@code bytes} is the length of the longest copy. */
  static CopyPath of(TaskDevice device, boolean hostToHost, long bytes) {
    return hostToHost && bytes > 0
        ? new CopyPath(
            device.allocator().reserve(ElementType.INT8, Math.min(bytes, device.workspaceBytes())))
        : DIRECT;
  }

  /** Returns the views that a step with this copier uses. */
  List<TaskView> with(TaskView... views) {
    return scratch == null
        ? List.of(views)
        : Stream.concat(Stream.of(views), Stream.of(scratch)).toList();
  }

  void copy(BackendStream backendStream, long to, long from, long bytes) {
    for (long done = 0; scratch != null && done < bytes; done += scratch.bytes()) {
      long piece = Math.min(scratch.bytes(), bytes - done);
      backendStream.copy(scratch.start(), from + done, piece);
      backendStream.copy(to + done, scratch.start(), piece);
    }
    if (scratch == null && bytes > 0) {
      backendStream.copy(to, from, bytes);
    }
  }

  @Override
  public void close() {
    if (scratch != null) {
      scratch.close();
    }
  }
}
