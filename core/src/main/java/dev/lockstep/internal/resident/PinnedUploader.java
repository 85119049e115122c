package dev.lockstep.internal.resident;

import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendStream;
import java.util.function.LongConsumer;

/**
 * A loading task's double buffer of pinned memory. The task fills one half while the device reads
 * the other, and holds the device's lock only to queue a copy, so that all cores load at once. Not
 * thread safe.
 */
final class PinnedUploader {
  static final long PIECE_BYTES = DeviceContext.UPLOAD_BUFFER_BYTES / 2;

  private final DeviceContext deviceContext;
  private final WaitPolicy policy;

  /** By half, the sequence number of the last copy out of it. */
  private final long[] busyUntil = new long[2];

  private long base;
  private int half;

  PinnedUploader(DeviceContext deviceContext, WaitPolicy policy) {
    this.deviceContext = deviceContext;
    this.policy = policy;
  }

  /**
   * Queues a copy of up to {@link #PIECE_BYTES}, which {@code fill} writes at the address that it
   * is given.
   */
  void send(long target, long bytes, LongConsumer fill) {
    if (base == 0) {
      base = deviceContext.takeUploadBuffer(policy.start("the device to fall idle"));
    }
    half = 1 - half;
    await(busyUntil[half]);
    long staged = base + half * PIECE_BYTES;
    fill.accept(staged);
    synchronized (deviceContext.lock()) {
      deviceContext.checkOpen();
      BackendStream backendStream = deviceContext.driver().stream();
      backendStream.copy(target, staged, bytes);
      busyUntil[half] = backendStream.lastSequence();
    }
  }

  void drain() {
    await(busyUntil[half]);
  }

  /**
   * Gives the memory back without waiting. A copy can still be pending only if the partition was
   * not committed, and then no one will read its data.
   */
  void close() {
    if (base != 0) {
      deviceContext.returnUploadBuffer(base);
    }
  }

  private void await(long sequence) {
    for (Wait wait = policy.start("a copy to the device"); ; wait.pause()) {
      BackendStream backendStream;
      synchronized (deviceContext.lock()) {
        deviceContext.checkOpen();
        backendStream = deviceContext.driver().stream();
        if (backendStream.isComplete(sequence)) {
          return;
        }
      }
      backendStream.advance(sequence);
    }
  }
}
