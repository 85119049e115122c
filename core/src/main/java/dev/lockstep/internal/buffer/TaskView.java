package dev.lockstep.internal.buffer;

import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Mapping;
import dev.lockstep.Matrix;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.task.RankContext;

/**
 * The {@link DeviceView} of a task: a range of an {@link Allocation}. It checks every argument
 * before the device sees it.
 */
public class TaskView implements DeviceView {
  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  private final Allocation allocation;
  private final MemoryRange range;

  public TaskView(Allocation allocation, MemoryRange range) {
    this.allocation = allocation;
    this.range = range;
  }

  public Allocation allocation() {
    return allocation;
  }

  public long start() {
    return range.address();
  }

  public long bytes() {
    return range.bytes();
  }

  /** Returns whether it lies in pinned host memory. */
  public boolean isSpilled() {
    return allocation.owner() == Allocation.Owner.SPILL;
  }

  /** Throws if the buffer is closed. While the caller holds the device's lock, it stays open. */
  public void checkOpen() {
    allocation.checkOpen();
  }

  /**
   * Throws unless it is open, and neither mapped nor used by a call in an open group. The caller
   * holds the device's lock.
   */
  public void checkFree() {
    checkAvailable(true);
  }

  /** Like {@link #checkFree}, but several calls may read it if none writes. */
  public void checkAvailable(boolean writes) {
    checkOpen();
    checkNoConflict(writes);
  }

  /** Like {@link #checkAvailable}, for a graph, which may use a buffer that is closed. */
  void checkNoConflict(boolean writes) {
    for (Allocation.PendingUse use : allocation.pendingUses()) {
      if (use.grouped() && (writes || use.writes()) && overlaps(use.view())) {
        throw new IllegalStateException(
            use.view() instanceof TaskMapping.MappedView
                ? "These %s elements are mapped. Close the mapping before they are used again."
                    .formatted(this)
                : "These %s elements are in use by a call that has not started, as its group is still open. Use them after group() has returned."
                    .formatted(this));
      }
    }
  }

  /** Throws unless the other side of a copy or collective has this view's type and length. */
  public void checkMatches(String other, ElementType otherType, long otherCount) {
    checkOpen();
    if (otherType != type() || otherCount != count()) {
      throw new IllegalArgumentException(
          "The %s has %d %s elements, but the buffer has %s elements. %s"
              .formatted(
                  other,
                  otherCount,
                  otherType,
                  this,
                  otherType != type()
                      ? "Use one type: Lockstep does not convert."
                      : "Use one length, or take a view()."));
    }
  }

  /**
   * Returns whether two views share memory. It compares addresses, since a borrowed buffer may
   * point into another.
   */
  public boolean overlaps(TaskView other) {
    return Math.max(start(), other.start())
        < Math.min(start() + bytes(), other.start() + other.bytes());
  }

  @Override
  public ElementType type() {
    return range.type();
  }

  @Override
  public long count() {
    return range.count();
  }

  @Override
  public DeviceView view(long from, long length) {
    checkOpen();
    if (from < 0 || length < 0 || length > count() - from) {
      throw new IllegalArgumentException(
          "A view of %d elements from offset %d does not fit in %s elements."
              .formatted(length, from, this));
    }
    return new TaskView(
        allocation, new MemoryRange(start() + from * type().bytes(), type(), length));
  }

  @Override
  public DeviceView reinterpret(ElementType other) {
    checkOpen();
    int size = requireNonNull(other, "The element type is null.").bytes();
    if (start() % size != 0 || bytes() % size != 0) {
      throw new IllegalArgumentException(
          "%s elements, %d bytes into their buffer, are no whole number of %s. Their start and length must be multiples of %d bytes."
              .formatted(this, start() - allocation.range().address(), other, size));
    }
    return new TaskView(allocation, new MemoryRange(start(), other, bytes() / size));
  }

  @Override
  public long address() {
    allocation.device().graphs().checkNotCapturing("Work on a buffer's address()");
    RankContext context = allocation.device().context();
    context.lockAndRun(
        () -> {
          checkFree();
          allocation.markLent();
        });
    TrackedStream.Point lastUse = allocation.lastUse();
    if (lastUse != null) {
      context.waiter().await(lastUse);
    }
    return start();
  }

  @Override
  public Matrix asMatrix(int rows, int columns) {
    return allocation.device().matrices().dense(this, rows, columns);
  }

  @Override
  public Matrix asSparseMatrix(DeviceView rowStarts, DeviceView columnIndices, int columns) {
    return allocation.device().matrices().sparse(this, rowStarts, columnIndices, columns);
  }

  @Override
  public Mapping map() {
    return TaskMapping.open(this, true);
  }

  @Override
  public Mapping mapReadOnly() {
    return TaskMapping.open(this, false);
  }

  @Override
  public void copyFrom(DeviceView source) {
    TaskDevice device = allocation.device();
    TrackedStream.Point unused = device.copy(device.context().main(), source, this);
  }

  @Override
  public void copyFrom(double[] source) {
    write(HeapArray.of(source));
  }

  @Override
  public void copyFrom(float[] source) {
    write(HeapArray.of(source));
  }

  @Override
  public void copyFrom(long[] source) {
    write(HeapArray.of(source));
  }

  @Override
  public void copyFrom(int[] source) {
    write(HeapArray.of(source));
  }

  @Override
  public void copyFrom(byte[] source) {
    write(HeapArray.of(source));
  }

  @Override
  public void copyTo(double[] target) {
    read(HeapArray.of(target));
  }

  @Override
  public void copyTo(float[] target) {
    read(HeapArray.of(target));
  }

  @Override
  public void copyTo(long[] target) {
    read(HeapArray.of(target));
  }

  @Override
  public void copyTo(int[] target) {
    read(HeapArray.of(target));
  }

  @Override
  public void copyTo(byte[] target) {
    read(HeapArray.of(target));
  }

  @Override
  public double[] toDoubleArray() {
    double[] array = new double[arrayLength(ElementType.FLOAT64)];
    copyTo(array);
    return array;
  }

  @Override
  public float[] toFloatArray() {
    float[] array = new float[arrayLength(ElementType.FLOAT32)];
    copyTo(array);
    return array;
  }

  @Override
  public long[] toLongArray() {
    long[] array = new long[arrayLength(ElementType.INT64)];
    copyTo(array);
    return array;
  }

  @Override
  public int[] toIntArray() {
    int[] array = new int[arrayLength(ElementType.INT32)];
    copyTo(array);
    return array;
  }

  @Override
  public byte[] toByteArray() {
    byte[] array = new byte[arrayLength(ElementType.INT8)];
    copyTo(array);
    return array;
  }

  @Override
  public String toString() {
    return range.toString();
  }

  void write(HeapArray source) {
    checkArray("array", source.type(), source.length());
    allocation.device().pinnedCopier().upload(source.narrowedTo(type()), this);
  }

  public void read(HeapArray target) {
    checkArray("array", target.type(), target.length());
    target.fillAs(type(), bits -> allocation.device().pinnedCopier().download(this, bits));
  }

  private void checkArray(String name, ElementType arrayType, long length) {
    checkMatches(name, arrayType == HeapArray.carrierOf(type()) ? type() : arrayType, length);
  }

  /** Checks before the array is made, since it may be large. */
  private int arrayLength(ElementType wanted) {
    checkArray("requested array", wanted, count());
    if (count() > MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          "%s elements do not fit in a Java array, which holds %d. Read them in parts, with view()."
              .formatted(this, MAX_ARRAY_LENGTH));
    }
    return (int) count();
  }
}
