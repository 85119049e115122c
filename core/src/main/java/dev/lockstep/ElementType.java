package dev.lockstep;

/**
 * The type of a buffer's elements. Integers wrap around on overflow.
 *
 * <p>An unsigned type is copied to and from the Java array of its width, bit for bit. The reals
 * below 32 bits are copied to and from {@code float[]}, rounding to the nearest; {@link
 * DeviceView#reinterpret} reaches their bits.
 */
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
  FLOAT64(8),
  /** An unsigned {@code byte}. */
  UINT8(1),
  /** An unsigned {@code int}. */
  UINT32(4),
  /** An unsigned {@code long}. */
  UINT64(8),
  /** IEEE half precision. */
  FLOAT16(2),
  /** The upper half of a {@code float}. */
  BFLOAT16(2),
  /** Four bits of exponent and three of fraction. It saturates at 448. */
  FLOAT8_E4M3(1),
  /** Five bits of exponent and two of fraction. It saturates at 57344. */
  FLOAT8_E5M2(1);

  private final int bytes;

  ElementType(int bytes) {
    this.bytes = bytes;
  }

  /** Returns the size of one element. */
  public int bytes() {
    return bytes;
  }
}
