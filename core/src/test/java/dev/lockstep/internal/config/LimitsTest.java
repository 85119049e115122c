package dev.lockstep.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest {
  private static Limits limits(String key, String value) {
    return Limits.of(
        Map.of(Limits.CONF_PREFIX + key, value), Options.DEFAULTS.with("ports", "5000-5009"));
  }

  @ParameterizedTest
  @CsvSource({
    "timeout,1m,,1m",
    "timeout,1h,,5m",
    "timeout,1m,60s,60s",
    "max_device_memory,2g,,2g",
    "maxDeviceMemory,2g,AUTO,2g",
    "maxDeviceMemory,2g,1g,1g",
    "maxAttempts,2,,2",
    "backend,cpu,,cpu",
    "trace,'',,''"
  })
  void aDefaultIsLoweredAndALowerValueStays(
      String key, String limit, String given, String expected) {
    Options options = given == null ? Options.DEFAULTS : Options.DEFAULTS.with(key, given);
    assertThat(limits(key, limit).apply(options).text(OptionKeys.find(key))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "timeout,1m,61s,at most '1m'",
    "maxSpillMemory,1g,1025m,at most '1g'",
    "maxAttempts,2,3,at most '2'",
    "trace,'',/etc/job,allows only",
    "shareGpus,false,true,only 'false'"
  })
  void aValueBeyondItsLimitIsRefused(String key, String limit, String given, String words) {
    assertThatThrownBy(() -> limits(key, limit).apply(Options.DEFAULTS.with(key, given)))
        .hasMessageContainingAll(words, Limits.CONF_PREFIX + key);
  }

  @ParameterizedTest
  @CsvSource({"ports,1-65535", "ports,''", "requireEncryption,true"})
  void theOperatorsOptionsNeedNoLimit(String key, String value) {
    assertThatThrownBy(() -> limits("timeout", "1m").apply(Options.DEFAULTS.with(key, value)))
        .hasMessageContaining("this application allows only");
  }

  @ParameterizedTest
  @ValueSource(strings = {"40000", "0-10", "9-8", "5-5", "1-65536", "a-b"})
  void aRangeOfPortsIsChecked(String text) {
    assertThatThrownBy(() -> Options.DEFAULTS.with("ports", text))
        .hasMessageContaining("such as 40000-40099");
  }

  @Test
  void aLimitThatCouldNotHoldIsRefused() {
    assertThatThrownBy(() -> limits("timout", "1m")).hasMessageContaining("Did you mean timeout");
    assertThatThrownBy(() -> limits("lazySetupChannels", "true"))
        .hasMessageContaining("a split chooses");
  }

  @ParameterizedTest
  @CsvSource({"true,true,NCCL cannot encrypt", "false,false,Spark's encryption is off"})
  void trafficInTheClearCanBeRefused(String sparkEncrypts, boolean onGpus, String words) {
    Options strict = Options.DEFAULTS.with("requireEncryption", "true");
    Encryption.checkBetweenHosts(Options.DEFAULTS, key -> sparkEncrypts, onGpus);
    Encryption.checkBetweenHosts(strict, key -> "true", false);
    assertThatThrownBy(() -> Encryption.checkBetweenHosts(strict, key -> sparkEncrypts, onGpus))
        .hasMessageContaining(words);
  }
}
