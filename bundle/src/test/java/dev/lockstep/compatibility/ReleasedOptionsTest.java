package dev.lockstep.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.config.Options;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The options against the keys and values that the releases took. */
class ReleasedOptionsTest {
  static List<String> options() throws IOException {
    return Releases.lines("options.txt");
  }

  @ParameterizedTest
  @MethodSource("options")
  void aKeyStillTakesItsValuesInEachSpelling(String line) {
    String key = line.split("=", 2)[0];
    String capitals = key.replaceAll("([a-z])([A-Z])", "$1_$2").toUpperCase(Locale.ROOT);
    for (String value : line.split("=", 2)[1].split(",", -1)) {
      assertThat(Options.DEFAULTS.with(key, value))
          .isEqualTo(Options.DEFAULTS.with("spark.lockstep." + key, value))
          .isEqualTo(Options.DEFAULTS.with(capitals, value));
    }
  }
}
