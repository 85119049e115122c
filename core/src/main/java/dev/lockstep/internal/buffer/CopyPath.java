package dev.lockstep.internal.buffer;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.BackendStream;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way that a copy takes: direct, or through a scratch buffer on the device. Spilled data needs
 * copies from host memory to host memory, for which CUDA blocks the caller, with no deadline, until
 * the stream reaches them. So those go through the device.
 */
final class CopyPath implements AutoCloseable {
  private static final CopyPath DIRECT = new CopyPath(null);

  private final @Nullable TaskBuffer scratch;

  private CopyPath(@Nullable TaskBuffer scratch) {
    this.scratch = scratch;
  }

  /** Returns the path for copies of up to {@code bytes}. The caller must close it. */
  static CopyPath of(TaskDevice device, boolean hostToHost, long bytes) {
    return hostToHost && bytes > 0
        ? new CopyPath(
            device.allocator().reserve(ElementType.INT8, Math.min(bytes, device.workspaceBytes())))
        : DIRECT;
  }

  /** Returns these views, and the scratch buffer if there is one. */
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
