package dev.lockstep.internal.spark.python;

import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.util.OffHeap;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a worker shares with its executor, in numbered regions. Region 0 is host memory,
 * through which arrays pass in pieces. The others are the worker's own allocations on the GPU. Not
 * thread safe.
 */
final class WorkerMemory implements AutoCloseable {
  private static final long HOST = 0;

  private final TaskDevice device;
  private final boolean onGpu;
  private final Map<Long, Long> gpuAddresses = new HashMap<>();
  private @Nullable MappedByteBuffer host;
  private byte[] piece = {};

  /** Some elements from an offset in bytes. A negative region stands for no array. */
  record Range(long region, long offset, ElementType type, long count) {}

  WorkerMemory(TaskDevice device) {
    this.device = device;
    this.onGpu = device.context().spec().backend().usesGpus();
  }

  void mapHost(Path file) {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      host = channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size());
    } catch (IOException e) {
      throw new LockstepException(
          "The executor cannot map its Python worker's memory (%s). Both must run as the same user."
              .formatted(e),
          e);
    }
  }

  void openGpu(long region, byte[] handle) {
    gpuAddresses.put(
        region,
        device.context().waiter().lockWhenIdleAndGet(() -> context().driver().openShared(handle)));
  }

  void closeGpu(long region) {
    long address = requireNonNull(gpuAddresses.remove(region));
    context().freeWhenIdle(() -> context().driver().closeShared(address));
  }

  /**
   * Returns a range as a buffer of the device. A GPU gets a copy of host memory, if that is read.
   */
  @Nullable DeviceBuffer open(Range range, boolean reads) {
    if (range.region < 0) {
      return null;
    }
    if (!isCopied(range)) {
      long start =
          range.region == HOST
              ? OffHeap.addressOf(requireNonNull(host))
              : requireNonNull(gpuAddresses.get(range.region));
      return device.borrow(start + range.offset, range.type, range.count);
    }
    DeviceBuffer copy = device.allocate(range.type, range.count);
    if (reads) {
      requireNonNull(host).get((int) range.offset, pieceFor(range));
      copy.reinterpret(ElementType.INT8).copyFrom(piece);
    }
    return copy;
  }

  /** Makes sure that the worker sees what a call wrote to the buffer of a range. */
  void giveBack(DeviceView buffer, Range range) {
    if (isCopied(range)) {
      buffer.reinterpret(ElementType.INT8).copyTo(pieceFor(range));
      requireNonNull(host).put((int) range.offset, piece);
    }
  }

  private boolean isCopied(Range range) {
    return onGpu && range.region == HOST;
  }

  private byte[] pieceFor(Range range) {
    int bytes = Math.toIntExact(range.count * range.type.bytes());
    piece = piece.length == bytes ? piece : new byte[bytes];
    return piece;
  }

  private DeviceContext context() {
    return device.context().deviceContext();
  }

  /** Closing a borrowed buffer has waited for its calls, so nothing uses the memory any more. */
  @Override
  public void close() {
    List.copyOf(gpuAddresses.keySet()).forEach(this::closeGpu);
    if (host != null) {
      OffHeap.unmap(host);
    }
  }
}
