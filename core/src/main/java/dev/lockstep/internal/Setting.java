package dev.lockstep.internal;

import dev.lockstep.internal.backend.Backends;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.Function;

/**
 * One option. {@link #ALL} drives parsing, the list of valid keys and the check of the docs.
 *
 * @param key the name that {@code option()} takes
 * @param defaultText the value when none is given
 * @param parser throws {@link IllegalArgumentException} whose message says what it expects
 */
public record Setting<T>(String key, String defaultText, Function<String, T> parser) {
  public static final String CONF_PREFIX = "spark.lockstep.";
  public static final String AUTO = "auto";

  private static final long MIN_HOST_MEMORY = 64 << 10;

  public static final Setting<String> BACKEND = new Setting<>("backend", AUTO, Setting::backend);
  public static final Setting<Duration> TIMEOUT =
      new Setting<>("timeout", "5m", Units::parseDuration);
  public static final Setting<Duration> START_TIMEOUT =
      new Setting<>("startTimeout", "2m", Units::parseDuration);
  public static final Setting<Duration> QUEUE_TIMEOUT =
      new Setting<>("queueTimeout", "1h", Units::parseDuration);
  public static final Setting<Boolean> SHARE_GPUS =
      new Setting<>("shareGpus", "false", Setting::flag);
  public static final Setting<String> LIBRARY_PATH = new Setting<>("libraryPath", "", text -> text);
  public static final Setting<OptionalLong> MAX_DEVICE_MEMORY =
      new Setting<>("maxDeviceMemory", AUTO, Setting::sizeOrAuto);
  public static final Setting<Long> MAX_HOST_MEMORY =
      new Setting<>("maxHostMemory", "16m", Setting::hostMemory);
  public static final Setting<Duration> IDLE_TIMEOUT =
      new Setting<>("idleTimeout", "10s", Units::parseDuration);

  public static final List<Setting<?>> ALL =
      List.of(
          BACKEND,
          TIMEOUT,
          START_TIMEOUT,
          QUEUE_TIMEOUT,
          SHARE_GPUS,
          LIBRARY_PATH,
          MAX_DEVICE_MEMORY,
          MAX_HOST_MEMORY,
          IDLE_TIMEOUT);

  /** Returns the name in the Spark conf, which is the one that messages use. */
  @Override
  public String toString() {
    return CONF_PREFIX + key;
  }

  private static String backend(String text) {
    String name = text.toLowerCase(Locale.ROOT);
    if (!name.equals(AUTO) && !Backends.names().contains(name)) {
      throw new IllegalArgumentException("one of auto, " + String.join(", ", Backends.names()));
    }
    return name;
  }

  private static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("true or false");
    };
  }

  private static OptionalLong sizeOrAuto(String text) {
    return text.equalsIgnoreCase(AUTO)
        ? OptionalLong.empty()
        : OptionalLong.of(Units.parseSize(text));
  }

  private static long hostMemory(String text) {
    long bytes = Units.parseSize(text);
    if (bytes < MIN_HOST_MEMORY) {
      throw new IllegalArgumentException("at least 64k");
    }
    return bytes;
  }
}
