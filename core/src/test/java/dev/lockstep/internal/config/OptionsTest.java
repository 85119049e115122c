package dev.lockstep.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
  @ParameterizedTest
  @CsvSource({
    "30s,PT30S",
    "30,PT30S",
    "250ms,PT0.25S",
    "5min,PT5M",
    "5m,PT5M",
    "' 2 H ',PT2H",
    "1d,PT24H",
    "7us,PT0.000007S"
  })
  void readsSparksDurations(String text, Duration expected) {
    assertThat(Options.DEFAULTS.with("timeout", text).get(Setting.TIMEOUT)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"100,100", "2k,2048", "3MB,3145728", "4GiB,4294967296", "1t,1099511627776"})
  void readsSparksSizes(String text, long expected) {
    assertThat(Options.DEFAULTS.with("maxDeviceMemory", text).get(Setting.MAX_DEVICE_MEMORY))
        .hasValue(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "timeout,0,positive duration",
    "timeout,-1s,positive duration",
    "timeout,1.5s,positive duration",
    "timeout,'',positive duration",
    "timeout,5 weeks,positive duration",
    "timeout,999999999d,smaller",
    "maxDeviceMemory,99999999999999999999,smaller",
    "maxDeviceMemory,50%,positive size",
    "maxHostMemory,1k,at least 64k",
    "shareGpus,yes,true or false",
    "backend,mpi,'auto, cpu'"
  })
  void aBadValueNamesTheSettingAndWhatIsValid(String key, String value, String valid) {
    assertThatThrownBy(() -> Options.DEFAULTS.with(key, value))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("spark.lockstep." + key, "'" + value + "'", valid);
  }

  @Test
  void aKeyMayBeInAnyCaseOrSnakeCase() {
    for (String key :
        List.of("idleTimeout", "idle_timeout", "IDLE_TIMEOUT", "Spark.Lockstep.idletimeout")) {
      assertThat(Options.DEFAULTS.with(key, "3s").get(Setting.IDLE_TIMEOUT)).hasSeconds(3);
    }
  }

  @Test
  void twoSpellingsMustAgree() {
    assertThat(Options.of(Map.of("timeout", "1m", "TIMEOUT", "60")).get(Setting.TIMEOUT))
        .hasSeconds(60);
    assertThatThrownBy(() -> Options.of(Map.of("timeout", "1m", "TIMEOUT", "2m")))
        .hasMessageContainingAll("timeout=1m", "TIMEOUT=2m");
  }

  @ParameterizedTest
  @CsvSource({
    "timout,timeout",
    "share_gpu,shareGpus",
    "lazySetup,lazySetupChannels",
    "spark.lockstep.bakend,spark.lockstep.backend"
  })
  void anUnknownKeySuggestsTheNearest(String key, String nearest) {
    assertThatThrownBy(() -> Options.DEFAULTS.with(key, "1s"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("'" + key + "'", "Did you mean " + nearest + "?");
  }

  @Test
  void aJobOverridesOnlyWhatItSets() {
    Options conf = Options.DEFAULTS.with("spark.lockstep.timeout", "1s").with("idleTimeout", "2s");
    Options job = conf.with(Options.DEFAULTS.with("timeout", "3s"));
    assertThat(job.get(Setting.TIMEOUT)).hasSeconds(3);
    assertThat(job.get(Setting.IDLE_TIMEOUT)).hasSeconds(2);
    assertThat(conf.get(Setting.TIMEOUT)).hasSeconds(1);
  }
}
