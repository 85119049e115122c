package dev.lockstep.internal.rank;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Units;
import dev.lockstep.internal.backend.DeviceInfo;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's handle on its device. It knows the open buffers, so that none outlives the task. */
final class TaskDevice implements Device {
  private static final Logger LOG = LoggerFactory.getLogger(TaskDevice.class);
  private static final int LEAKS_LISTED = 5;

  private final Session session;
  private final DeviceMemory memory;
  private final Staging staging;

  /** Guarded by the device's lock. */
  private final Set<Allocation> open = new LinkedHashSet<>();

  TaskDevice(Session session) {
    this.session = session;
    this.memory = session.memory();
    this.staging = new Staging(session);
  }

  Session session() {
    return session;
  }

  Staging staging() {
    return staging;
  }

  @Override
  public String backend() {
    return session.spec().backend().name();
  }

  @Override
  public String name() {
    return memory.info().name();
  }

  @Override
  public long allocatedBytes() {
    session.checkActive();
    return memory.allocatedBytes();
  }

  @Override
  public DeviceBuffer allocate(ElementType type, long count) {
    OwnedView buffer = reserve(type, count);
    if (count > 0) {
      session.submit(driver -> driver.zero(buffer.address(), buffer.bytes()));
    }
    return buffer;
  }

  @Override
  public DeviceBuffer upload(double[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(float[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(long[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(int[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(byte[] values) {
    return upload(HeapArray.of(values));
  }

  OwnedView upload(HeapArray values) {
    OwnedView buffer = reserve(values.type(), values.length());
    buffer.write(values);
    return buffer;
  }

  /** Returns a buffer that holds whatever the pool left in it. */
  OwnedView reserve(ElementType type, long count) {
    requireNonNull(type, "The element type is null.");
    if (count < 0 || count > Long.MAX_VALUE / type.bytes()) {
      throw new IllegalArgumentException(
          "Cannot allocate %d %s elements: the count must be from 0 to %d."
              .formatted(count, type, Long.MAX_VALUE / type.bytes()));
    }
    long before = reservedBytes();
    Allocation allocation = tryReserve(type, count);
    if (allocation == null && count * type.bytes() <= memory.cap() - memory.allocatedBytes()) {
      trim(); // The pool's unused blocks may be what the device lacks.
      allocation = tryReserve(type, count);
    }
    if (allocation == null) {
      throw outOfMemory(type, count);
    }
    if (reservedBytes() > Math.max(before, memory.cap())) {
      trim();
    }
    return new OwnedView(allocation, count);
  }

  /** Returns the view behind the interface, if it is open and this task's. */
  View own(DeviceView view) {
    requireNonNull(view, "The buffer is null.");
    if (view instanceof View ours) {
      ours.checkOpen();
      if (ours.allocation().device() == this) {
        return ours;
      }
    }
    throw new IllegalArgumentException(
        "The buffer %s does not belong to %s. Allocate it from this communicator's device()."
            .formatted(view, session.spec().who()));
  }

  void copy(DeviceView from, View target) {
    View source = own(from);
    target.checkMatches("source", source.type(), source.count());
    if (source.overlaps(target)) {
      throw new IllegalArgumentException(
          "The source and the target of a copy overlap. Copy through another buffer.");
    }
    if (target.count() > 0) {
      session.submit(
          driver -> {
            source.checkOpen();
            target.checkOpen();
            driver.copy(target.address(), source.address(), target.bytes());
          });
    }
  }

  /** Works on a failed communicator too, since try-with-resources gets here then. */
  void free(Allocation allocation) {
    synchronized (memory) {
      if (open.remove(allocation)) {
        allocation.markClosed();
        if (allocation.bytes() > 0) {
          session.guard(() -> memory.free(allocation.address(), allocation.bytes()));
        }
      }
    }
  }

  /** Frees what the task left open. The caller holds the device's lock. */
  void freeAll(boolean report) {
    if (report && !open.isEmpty()) {
      LOG.warn(
          "{} leaked {} buffer(s) of {} in all, which are now freed: {}. Close buffers with"
              + " try-with-resources.",
          session.spec().who(),
          open.size(),
          Units.size(memory.allocatedBytes()),
          open.stream().limit(LEAKS_LISTED).toList());
    }
    Cleanup.all(open.stream().<Runnable>map(allocation -> () -> free(allocation)).toList());
  }

  private @Nullable Allocation tryReserve(ElementType type, long count) {
    return session
        .get(
            () -> {
              long address = count == 0 ? 0 : memory.allocate(count * type.bytes());
              if (count > 0 && address == 0) {
                return Optional.<Allocation>empty();
              }
              Allocation allocation = new Allocation(this, type, count, address);
              open.add(allocation);
              return Optional.of(allocation);
            })
        .orElse(null);
  }

  private long reservedBytes() {
    return session.get(() -> memory.driver().reservedBytes());
  }

  private void trim() {
    do {
      session.drain();
    } while (!session.get(memory::tryTrim));
  }

  private OutOfDeviceMemoryException outOfMemory(ElementType type, long count) {
    MemoryUse use = session.get(memory::use);
    long bytes = count * type.bytes();
    DeviceInfo info = memory.info();
    String advice =
        bytes > memory.cap() - use.allocated()
            ? "Close buffers, add ranks or raise the cap."
            : "Close buffers, add ranks or free some of the device.";
    return new OutOfDeviceMemoryException(
        ("%s cannot allocate %s (%d %s) on %s. Its buffers hold %s of a cap of %s (%s), and the"
                + " device has %s free of %s. %s %s")
            .formatted(
                session.spec().who(),
                Units.size(bytes),
                count,
                type,
                info.name(),
                Units.size(use.allocated()),
                Units.size(memory.cap()),
                Setting.MAX_DEVICE_MEMORY,
                Units.size(use.free()),
                Units.size(info.totalBytes()),
                advice,
                info.otherHolder()));
  }
}
