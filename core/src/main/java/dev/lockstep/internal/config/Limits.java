package dev.lockstep.internal.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * What an application's conf allows its jobs and sessions. A size, a time or a count has an upper
 * limit, and any other option one value.
 */
public record Limits(Options limits) {
  public static final String CONF_PREFIX = Setting.CONF_PREFIX + "limit.";

  /** These are the operator's, so the application's value is always the limit. */
  private static final List<Setting<?>> FIXED = List.of(Setting.PORTS, Setting.REQUIRE_ENCRYPTION);

  /** Reads the settings that start with {@link #CONF_PREFIX}, beside the application's options. */
  public static Limits of(Map<String, String> settings, Options application) {
    Map<String, String> plain = new TreeMap<>();
    settings.forEach((key, value) -> plain.put(key.substring(CONF_PREFIX.length()), value));
    Options limits = Options.DEFAULTS;
    for (Setting<?> setting : FIXED) {
      limits = limits.with(setting.key(), application.text(setting));
    }
    limits = limits.with(Options.of(plain));
    for (Setting<?> setting : limits.given()) {
      if (setting.isPerCommunicator()) {
        throw new IllegalArgumentException(
            "%s%s cannot be set, since a split chooses that option itself. Remove it."
                .formatted(CONF_PREFIX, setting.key()));
      }
    }
    return new Limits(limits);
  }

  /** Refuses options that were set beyond a limit, and lowers the defaults to the limits. */
  public Options apply(Options options) {
    Options limited = options;
    for (Setting<?> setting : limits.given()) {
      Object value = options.get(setting);
      Object limit = limits.get(setting);
      if (value.equals(limit) || (amount(limit) >= 0 && amount(value) <= amount(limit))) {
        continue;
      }
      if (options.given().contains(setting)
          && !options.text(setting).equalsIgnoreCase(Setting.AUTO)) {
        throw new IllegalArgumentException(
            "%s cannot be '%s': this application allows %s '%s'. Keep to that, or change %s when the application starts."
                .formatted(
                    setting,
                    options.text(setting),
                    amount(limit) >= 0 ? "at most" : "only",
                    limits.text(setting),
                    FIXED.contains(setting) ? "it" : CONF_PREFIX + setting.key()));
      }
      limited = limited.with(setting.key(), limits.text(setting));
    }
    return limited;
  }

  /** Returns -1 for a value that has no order. A size of {@code auto} may be any. */
  private static long amount(Object value) {
    if (value instanceof OptionalLong size) {
      return size.orElse(Long.MAX_VALUE);
    }
    return value instanceof Duration time
        ? time.toNanos()
        : value instanceof Number number ? number.longValue() : -1;
  }
}
