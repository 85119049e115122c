package dev.lockstep.internal.util;

import dev.lockstep.ElementType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A floating-point format of fewer than 32 bits, with CUDA's rounding and overflow. Thread safe.
 */
public final class SmallFloat {
  private static final Map<ElementType, SmallFloat> FORMATS =
      Map.of(
          ElementType.FLOAT16, new SmallFloat(5, 10, 0x7bff, false),
          ElementType.BFLOAT16, new SmallFloat(8, 7, 0x7f7f, false),
          ElementType.FLOAT8_E4M3, new SmallFloat(4, 3, 0x7e, true),
          ElementType.FLOAT8_E5M2, new SmallFloat(5, 2, 0x7b, true));

  private final int fractionBits;
  private final int minExponent;
  private final int signBit;
  private final int largest;
  private final int overflow;

  private SmallFloat(int exponentBits, int fractionBits, int largest, boolean saturates) {
    this.fractionBits = fractionBits;
    this.minExponent = 2 - (1 << (exponentBits - 1));
    this.signBit = 1 << (exponentBits + fractionBits);
    this.largest = largest;
    this.overflow = saturates ? largest : largest + 1;
  }

  /** Returns a type's format, or null if it is not a small floating-point type. */
  public static @Nullable SmallFloat of(ElementType type) {
    return FORMATS.get(type);
  }

  /** Rounds to the nearest, and a tie to even. Every NaN gets the same bits. */
  public int encode(double value) {
    if (Double.isNaN(value)) {
      return signBit - 1;
    }
    double magnitude = Math.abs(value);
    int exponent = Math.max(Math.getExponent(magnitude), minExponent);
    // The steps include the leading 1, which carries into the exponent's field.
    double steps = Math.rint(magnitude * powerOfTwo(fractionBits - Math.min(exponent, 1000)));
    double code = ((exponent - minExponent) << fractionBits) + steps;
    int sign = Double.doubleToRawLongBits(value) < 0 ? signBit : 0;
    return sign | (code > largest ? overflow : (int) code);
  }

  /** Ignores the bits above the format's own. */
  public float decode(int bits) {
    int code = bits & (signBit - 1);
    double magnitude;
    if (code > largest) {
      magnitude = code == largest + 1 && code < signBit - 1 ? Double.POSITIVE_INFINITY : Double.NaN;
    } else {
      int binade = Math.max((code >> fractionBits) - 1, 0);
      magnitude =
          (code - (binade << fractionBits)) * powerOfTwo(binade + minExponent - fractionBits);
    }
    return (float) ((bits & signBit) == 0 ? magnitude : -magnitude);
  }

  private static double powerOfTwo(int exponent) {
    return Double.longBitsToDouble((long) (exponent + Double.MAX_EXPONENT) << 52);
  }
}
