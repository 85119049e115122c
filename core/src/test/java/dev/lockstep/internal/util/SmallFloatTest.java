package dev.lockstep.internal.util;

import static dev.lockstep.ElementType.BFLOAT16;
import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static dev.lockstep.ElementType.FLOAT8_E5M2;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.ElementType;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SmallFloatTest {
  @ParameterizedTest
  @CsvSource({
    "FLOAT16,1,0x3c00",
    "FLOAT16,-2,0xc000",
    "FLOAT16,65504,0x7bff",
    "FLOAT16,65519,0x7bff",
    "FLOAT16,65520,0x7c00",
    "FLOAT16,5.9604645e-8,0x0001",
    "FLOAT16,2.98e-8,0",
    "FLOAT16,0.33333,0x3555",
    "FLOAT16,2049,0x6800",
    "FLOAT16,2051,0x6802",
    "FLOAT16,-0.0,0x8000",
    "FLOAT16,-Infinity,0xfc00",
    "FLOAT16,NaN,0x7fff",
    "BFLOAT16,1,0x3f80",
    "BFLOAT16,3.14159,0x4049",
    "BFLOAT16,1e39,0x7f80",
    "FLOAT8_E4M3,1,0x38",
    "FLOAT8_E4M3,448,0x7e",
    "FLOAT8_E4M3,1e9,0x7e",
    "FLOAT8_E4M3,0.001953125,1",
    "FLOAT8_E4M3,NaN,0x7f",
    "FLOAT8_E5M2,1,0x3c",
    "FLOAT8_E5M2,57344,0x7b",
    "FLOAT8_E5M2,-1e9,0xfb"
  })
  void encodesKnownValues(ElementType type, double value, int bits) {
    assertThat(SmallFloat.of(type).encode(value)).isEqualTo(bits);
  }

  @Test
  void everyFiniteCodeSurvivesARoundTripAndBfloatIsHalfAFloat() {
    for (ElementType type : List.of(FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2)) {
      SmallFloat format = SmallFloat.of(type);
      for (int bits = 0; bits < 1 << (8 * type.bytes()); bits++) {
        float value = format.decode(bits);
        if (Float.isFinite(value)) {
          assertThat(format.encode(value)).isEqualTo(bits);
        }
        if (type == BFLOAT16) {
          assertThat((Object) value).isEqualTo(Float.intBitsToFloat(bits << 16));
        }
      }
    }
  }
}
