package dev.lockstep.internal.rank;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;

/** A range of an {@link Allocation}. It checks every argument before the device sees it. */
class View implements DeviceView {
  /** The longest array that every JVM can make. */
  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  private final Allocation allocation;
  private final long offset;
  private final long count;

  View(Allocation allocation, long offset, long count) {
    this.allocation = allocation;
    this.offset = offset;
    this.count = count;
  }

  Allocation allocation() {
    return allocation;
  }

  long address() {
    return allocation.address() + offset * type().bytes();
  }

  long bytes() {
    return count * type().bytes();
  }

  /** Under the device's lock, this holds until the lock is released. */
  void checkOpen() {
    allocation.checkOpen();
  }

  /** Throws unless the other side of a copy or collective has this view's type and length. */
  void checkMatches(String other, ElementType otherType, long otherCount) {
    checkOpen();
    if (otherType != type() || otherCount != count) {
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

  boolean overlaps(View other) {
    return allocation == other.allocation
        && offset < other.offset + other.count
        && other.offset < offset + count;
  }

  @Override
  public ElementType type() {
    return allocation.type();
  }

  @Override
  public long count() {
    return count;
  }

  @Override
  public DeviceView view(long from, long length) {
    checkOpen();
    if (from < 0 || length < 0 || length > count - from) {
      throw new IllegalArgumentException(
          "A view of %d elements from offset %d does not fit in %s elements."
              .formatted(length, from, this));
    }
    return new View(allocation, offset + from, length);
  }

  @Override
  public void copyFrom(DeviceView source) {
    allocation.device().copy(source, this);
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
    return count + " " + type();
  }

  void write(HeapArray source) {
    checkMatches("array", source.type(), source.length());
    allocation.device().staging().upload(source, this);
  }

  void read(HeapArray target) {
    checkMatches("array", target.type(), target.length());
    allocation.device().staging().download(this, target);
  }

  /** Checks before the array is made, since it may be large. */
  private int arrayLength(ElementType wanted) {
    checkMatches("requested array", wanted, count);
    if (count > MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          "%s elements do not fit in a Java array, which holds %d. Read them in parts, with view()."
              .formatted(this, MAX_ARRAY_LENGTH));
    }
    return (int) count;
  }
}
