package dev.lockstep.internal.buffer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.util.OffHeap;
import java.util.Arrays;

/**
 * A task's copier between the heap and the device, through a fixed amount of pinned memory. That is
 * used as a ring of segments, so the CPU fills or empties one while the device works on another.
 * Thread safe.
 */
final class PinnedCopier {
  private static final int SEGMENTS = 4;
  private static final int ALIGNMENT = 64;

  /** Small enough to overlap well and stay in cache, large enough to hide a launch. */
  private static final long MAX_PIECE_BYTES = 1 << 20;

  private final TaskDevice device;
  private final RankContext context;
  private final long base;
  private final long segmentBytes;
  private final long pieceBytes;

  /** By segment, the last copy that uses it. */
  @GuardedBy("this")
  private final TrackedStream.Point[] busyUntil = new TrackedStream.Point[SEGMENTS];

  @GuardedBy("this")
  private int segment;

  @GuardedBy("this")
  private long used;

  PinnedCopier(TaskDevice device, RankContext context) {
    this.device = device;
    this.context = context;
    this.base = context.deviceContext().stagingAddress();
    this.segmentBytes = (context.deviceContext().stagingBytes() / SEGMENTS) & -ALIGNMENT;
    this.pieceBytes = Math.min(segmentBytes, MAX_PIECE_BYTES);
    Arrays.fill(busyUntil, context.main().latest());
  }

  /** Returns when the array has been read, which may be before the device has all of it. */
  synchronized void upload(HeapArray source, TaskView target) {
    device.graphs().checkNotCapturing("A copy from a Java array");
    try (CopyPath path = pathFor(target)) {
      for (long done = 0; done < target.bytes(); done += pieceBytes) {
        long offset = done;
        long bytes = Math.min(pieceBytes, target.bytes() - offset);
        long staged = reserve(bytes);
        busyUntil[segment] =
            device.lockAndEnqueue(
                context.main(),
                path.with(target),
                "upload",
                backendStream -> {
                  OffHeap.fromArray(staged, source.array(), offset, bytes);
                  path.copy(backendStream, target.start() + offset, staged, bytes);
                });
      }
    }
  }

  synchronized void download(TaskView source, HeapArray target) {
    device.graphs().checkNotCapturing("A copy to a Java array");
    try (CopyPath path = pathFor(source)) {
      Runnable collectPrevious = () -> {};
      for (long done = 0; done < target.bytes(); done += pieceBytes) {
        long offset = done;
        long bytes = Math.min(pieceBytes, target.bytes() - offset);
        long staged = reserve(bytes);
        TrackedStream.Point copied =
            device.lockAndEnqueue(
                context.main(),
                path.with(source),
                "download",
                backendStream -> path.copy(backendStream, staged, source.start() + offset, bytes));
        busyUntil[segment] = copied;
        collectPrevious.run();
        collectPrevious =
            () -> {
              context.waiter().await(copied);
              context.lockAndRun(() -> OffHeap.toArray(target.array(), offset, staged, bytes));
            };
      }
      collectPrevious.run();
    }
  }

  private CopyPath pathFor(TaskView view) {
    return CopyPath.of(device, view.isSpilled(), Math.min(pieceBytes, view.bytes()));
  }

  @GuardedBy("this")
  private long reserve(long bytes) {
    if (used + bytes > segmentBytes) {
      int next = (segment + 1) % SEGMENTS;
      context.waiter().await(busyUntil[next]);
      segment = next;
      used = 0;
    }
    long address = base + segment * segmentBytes + used;
    used += (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    return address;
  }
}
