package dev.lockstep.internal.resident;

import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.HostSlab;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.RefCount;

/**
 * A loading task's allocator of pinned host memory, for the blocks that its device cannot hold. The
 * device reads and writes that memory in place. Pinning is slow, so blocks share slabs. Not thread
 * safe.
 */
final class SpillAllocator implements AutoCloseable {
  private static final long MIN_SLAB_BYTES = 64 << 10;
  private static final long MAX_SLAB_BYTES = 32 << 20;

  private final DeviceContext deviceContext;
  private final WaitPolicy policy;
  private RefCount slab = new RefCount(() -> {});
  private long next;
  private long end;
  private long totalBytes;

  /** Allocated memory. To free it, release {@code slab} once. */
  record Range(long address, RefCount slab) {}

  SpillAllocator(DeviceContext deviceContext, WaitPolicy policy) {
    this.deviceContext = deviceContext;
    this.policy = policy;
  }

  Range allocate(long bytes) {
    if (bytes > end - next) {
      // Slabs grow with the data, so that the unused end of the last is a small share of it.
      long usual = Math.max(MIN_SLAB_BYTES, Math.min(totalBytes / 4, MAX_SLAB_BYTES));
      long size = Math.max(1, usual / bytes) * bytes;
      HostSlab memory = deviceContext.driver().newSlab(size);
      long base;
      try {
        base = deviceContext.pin(memory, policy.start("the device to fall idle"));
      } catch (RuntimeException e) {
        Cleanup.after(e, memory::close);
        throw e;
      }
      RefCount full = slab;
      slab = unpinning(deviceContext, memory);
      next = base;
      end = base + size;
      full.release();
    }
    slab.retain();
    totalBytes += bytes;
    next += bytes;
    return new Range(next - bytes, slab);
  }

  /** Releases the allocator's own hold on its last slab. What it has allocated stays valid. */
  @Override
  public void close() {
    slab.release();
  }

  /** Static, so that resident data does not keep its loading task from being collected. */
  private static RefCount unpinning(DeviceContext deviceContext, HostSlab memory) {
    return new RefCount(() -> deviceContext.freeWhenIdle(memory::close));
  }
}
