package dev.lockstep.internal.buffer;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A task's allocator. It tracks every buffer, so that none outlives the task unless it is kept.
 * Thread safe.
 */
public final class TaskAllocator {
  private static final Logger LOG = LoggerFactory.getLogger(TaskAllocator.class);
  private static final int LEAKS_LISTED = 5;

  private final TaskDevice device;
  private final RankContext context;
  private final DeviceContext deviceContext;

  // Guarded by the device's lock.
  private final Set<Allocation> open = new LinkedHashSet<>();
  private final Map<String, Allocation> named = new HashMap<>();

  TaskAllocator(TaskDevice device, RankContext context) {
    this.device = device;
    this.context = context;
    this.deviceContext = context.deviceContext();
  }

  /** Returns a buffer from the pool, without zeroing it. */
  public TaskBuffer reserve(ElementType type, long count) {
    long bytes = bytes(type, count);
    long before = reservedBytes();
    Supplier<Optional<TaskBuffer>> attempt =
        () ->
            hold(
                bytes == 0 ? 0 : deviceContext.allocate(bytes), type, count, Allocation.Owner.POOL);
    Optional<TaskBuffer> buffer = context.lockAndGet(attempt);
    if (buffer.isEmpty() && bytes <= deviceContext.cap() - deviceContext.allocatedBytes()) {
      trim(); // The device may have enough once the pool has given back its unused memory.
      buffer = context.lockAndGet(attempt);
    }
    if (buffer.isPresent() && reservedBytes() > Math.max(before, deviceContext.cap())) {
      trim();
    }
    return buffer.orElseThrow(() -> outOfMemory(type, count));
  }

  /** Returns memory that can be registered as a window. */
  public TaskBuffer reserveSymmetric(ElementType type, long count) {
    long bytes = bytes(type, count);
    trim(); // Also frees the windows that were closed.
    return context
        .waiter()
        .lockWhenIdleAndGet(
            () ->
                hold(
                    bytes == 0 ? 0 : deviceContext.allocateWindow(bytes),
                    type,
                    count,
                    Allocation.Owner.WINDOW))
        .orElseThrow(() -> outOfMemory(type, count));
  }

  TaskBuffer borrow(long address, ElementType type, long count) {
    long bytes = bytes(type, count);
    if (count > 0 && (address <= 0 || address % type.bytes() != 0)) {
      throw new IllegalArgumentException(
          "Cannot borrow %s elements at 0x%x: the address must be a positive multiple of %d."
              .formatted(type, address, type.bytes()));
    }
    return context.lockAndGet(
        () -> {
          if (count > 0) {
            deviceContext.driver().checkBorrowable(address, bytes);
          }
          return hold(address, type, count, Allocation.Owner.LENDER).orElseThrow();
        });
  }

  /** Borrows memory that Lockstep itself allocated, and that therefore needs no check. */
  public TaskBuffer adopt(long address, long bytes, boolean spilled) {
    Allocation.Owner owner = spilled ? Allocation.Owner.SPILL : Allocation.Owner.LENDER;
    return context.lockAndGet(() -> hold(address, ElementType.INT8, bytes, owner).orElseThrow());
  }

  void keep(String name, Allocation allocation) {
    if (allocation.owner() != Allocation.Owner.POOL) {
      throw new IllegalArgumentException(
          "Cannot keep '%s': a window or borrowed memory ends with its task. Copy it to a buffer from allocate()."
              .formatted(name));
    }
    context.lockAndRun(
        () -> {
          allocation.checkOpen();
          if (named.get(name) == allocation) {
            return;
          }
          if (named.containsValue(allocation)) {
            throw new IllegalArgumentException(
                "Cannot keep '%s': the buffer is kept under another name. Keep a copy."
                    .formatted(name));
          }
          drop(name);
          deviceContext.keep(name, allocation.range());
          named.put(name, allocation);
        });
  }

  Optional<Allocation> kept(String name) {
    return context.lockAndGet(
        () -> {
          MemoryRange range = deviceContext.kept(name);
          if (range != null && !named.containsKey(name)) {
            named.put(name, new Allocation(device, range, Allocation.Owner.POOL));
            open.add(named.get(name));
          }
          return Optional.ofNullable(named.get(name));
        });
  }

  boolean drop(String name) {
    synchronized (deviceContext.lock()) {
      Optional<Allocation> found = kept(name);
      deviceContext.forgetKept(name);
      named.remove(name);
      found.ifPresent(this::close);
      return found.isPresent();
    }
  }

  /**
   * Closes a buffer. That must work on a failed communicator too, since try-with-resources calls it
   * then.
   */
  void close(Allocation allocation) {
    if (allocation.owner().lends()) {
      // The memory goes back to its lender now, so no mapping can keep it.
      device.mappings().stream()
          .filter(mapping -> mapping.allocation() == allocation)
          .forEach(TaskMapping::close);
    }
    synchronized (deviceContext.lock()) {
      if (!open.contains(allocation) || named.containsValue(allocation)) {
        return;
      }
      if (allocation.owner().lends() && !allocation.pendingUses().isEmpty()) {
        throw new IllegalStateException(
            "A call in an open group uses this borrowed memory. Close it after group() has"
                + " returned.");
      }
      allocation.markClosed();
      freeIfClosed(allocation);
    }
    if (allocation.owner().lends()) {
      context.waiter().awaitRelease(allocation.lastUse());
    }
  }

  /** Frees closed memory that no open group or graph needs. The caller holds the device's lock. */
  void freeIfClosed(Allocation allocation) {
    if (allocation.isClosed() && allocation.pendingUses().isEmpty() && open.remove(allocation)) {
      context.failures().failOnError(() -> free(allocation));
    }
  }

  /** Frees what the task left open. The caller holds the device's lock. */
  public void closeAll(boolean succeeded) {
    if (succeeded) {
      named.values().forEach(Allocation::markClosed);
      named.values().forEach(open::remove);
      reportLeaks();
    } else {
      named.keySet().forEach(deviceContext::forgetKept);
    }
    named.clear();
    List<Runnable> steps = new ArrayList<>();
    for (Allocation allocation : open) {
      allocation.markClosed();
      allocation.pendingUses().clear();
      steps.add(() -> freeIfClosed(allocation));
    }
    Cleanup.all(steps);
  }

  private void reportLeaks() {
    List<MemoryRange> leaks =
        open.stream().filter(left -> !left.owner().lends()).map(Allocation::range).toList();
    if (!leaks.isEmpty()) {
      LOG.warn(
          "{} leaked {} buffer(s) of {} in all, which are now freed: {}. Close buffers with"
              + " try-with-resources.",
          context.spec().who(),
          leaks.size(),
          Units.size(leaks.stream().mapToLong(MemoryRange::bytes).sum()),
          leaks.stream().limit(LEAKS_LISTED).toList());
    }
  }

  /**
   * Frees memory in the order of the main stream, which must first wait for uses on other streams.
   */
  private void free(Allocation allocation) {
    MemoryRange range = allocation.range();
    if (range.count() == 0 || allocation.owner().lends()) {
      return;
    }
    Cleanup.all(
        () -> {
          context.main().follow(allocation.lastUse());
          if (allocation.isLent()) {
            device.streams().orderAllBefore(context.main());
          }
        },
        () -> deviceContext.free(range));
  }

  private Optional<TaskBuffer> hold(
      long address, ElementType type, long count, Allocation.Owner owner) {
    if (address == 0 && count > 0) {
      return Optional.empty();
    }
    Allocation allocation = new Allocation(device, new MemoryRange(address, type, count), owner);
    open.add(allocation);
    return Optional.of(new TaskBuffer(allocation));
  }

  /** Returns the size of a buffer, and refuses a count that none can have. */
  public static long bytes(ElementType type, long count) {
    requireNonNull(type, "The element type is null.");
    if (count < 0 || count > Long.MAX_VALUE / type.bytes()) {
      throw new IllegalArgumentException(
          "A buffer cannot have %d %s elements: the count must be from 0 to %d."
              .formatted(count, type, Long.MAX_VALUE / type.bytes()));
    }
    return count * type.bytes();
  }

  private long reservedBytes() {
    return context.lockAndGet(() -> deviceContext.driver().reservedBytes());
  }

  private void trim() {
    context.waiter().lockWhenIdleAndRun(deviceContext::tryTrim);
  }

  private OutOfDeviceMemoryException outOfMemory(ElementType type, long count) {
    MemoryUse use = context.lockAndGet(deviceContext::use);
    List<String> kept = context.lockAndGet(deviceContext::keptNames);
    long bytes = count * type.bytes();
    DeviceInfo info = deviceContext.info();
    String advice =
        bytes > deviceContext.cap() - use.allocated()
            ? "Close buffers, add ranks or raise the cap."
            : "Close buffers, add ranks or free some of the device.";
    return new OutOfDeviceMemoryException(
        ("%s cannot allocate %s (%d %s) on %s. Its buffers hold %s of a cap of %s (%s), and the"
                + " device has %s free of %s. %s%s %s")
            .formatted(
                context.spec().who(),
                Units.size(bytes),
                count,
                type,
                info.name(),
                Units.size(use.allocated()),
                Units.size(deviceContext.cap()),
                Setting.MAX_DEVICE_MEMORY,
                Units.size(use.free()),
                Units.size(info.totalBytes()),
                advice,
                kept.isEmpty()
                    ? ""
                    : " drop() would free the kept ones, such as "
                        + kept.stream().limit(LEAKS_LISTED).toList()
                        + ".",
                info.otherHolder()));
  }
}
