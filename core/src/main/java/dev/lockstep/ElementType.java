package dev.lockstep;

/** The type of a buffer's elements. Integers are signed, and wrap around on overflow. */
public enum ElementType {
  /** Java's {@code byte}. */
  INT8(1),
  /** Java's {@code int}. */
  INT32(4),
  /** Java's {@code long}. */
  INT64(8),
  /** Java's {@code float}. */
  FLOAT32(4),
  /** Java's {@code double}. */
  FLOAT64(8);

  private final int bytes;

  ElementType(int bytes) {
    this.bytes = bytes;
  }

  /** Returns the size of one element. */
  public int bytes() {
    return bytes;
  }
}
