package dev.lockstep.internal.util;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and durations as text: read in Spark's spellings, and written for messages. */
public final class Units {
  private static final Pattern QUANTITY = Pattern.compile("(\\d+)\\s*([a-z]*)");
  private static final List<String> SIZE_NAMES =
      List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  private Units() {}

  /** Reads a positive duration. A bare number is seconds, as in Spark's network timeouts. */
  public static Duration parseDuration(String text) {
    String expected = "a positive duration in us, ms, s, m, min, h or d, such as 30s";
    return Duration.ofNanos(parse(text, expected, Units::nanosPer));
  }

  /** Reads a positive size. A bare number is bytes. */
  public static long parseSize(String text) {
    return parse(text, "a positive size in b, k, m, g or t, such as 512m", Units::bytesPer);
  }

  private static long parse(String text, String expected, Function<String, Long> scaleOf) {
    Matcher quantity = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
    try {
      long value =
          quantity.matches()
              ? Math.multiplyExact(
                  Long.parseLong(quantity.group(1)), scaleOf.apply(quantity.group(2)).longValue())
              : 0;
      if (value > 0) {
        return value;
      }
    } catch (ArithmeticException | NumberFormatException e) {
      throw new IllegalArgumentException("a smaller value", e);
    }
    throw new IllegalArgumentException(expected);
  }

  private static long nanosPer(String unit) {
    return switch (unit) {
      case "us" -> TimeUnit.MICROSECONDS.toNanos(1);
      case "ms" -> TimeUnit.MILLISECONDS.toNanos(1);
      case "", "s" -> TimeUnit.SECONDS.toNanos(1);
      case "m", "min" -> TimeUnit.MINUTES.toNanos(1);
      case "h" -> TimeUnit.HOURS.toNanos(1);
      case "d" -> TimeUnit.DAYS.toNanos(1);
      default -> 0;
    };
  }

  private static long bytesPer(String unit) {
    return switch (unit) {
      case "", "b" -> 1;
      case "k", "kb", "kib" -> 1L << 10;
      case "m", "mb", "mib" -> 1L << 20;
      case "g", "gb", "gib" -> 1L << 30;
      case "t", "tb", "tib" -> 1L << 40;
      default -> 0;
    };
  }

  /** Writes a size such as {@code 1.5 GiB}. */
  public static String size(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int power = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    double scaled = (double) bytes / (1L << (10 * power));
    return String.format(Locale.ROOT, "%.1f %s", scaled, SIZE_NAMES.get(power));
  }

  /** Writes a duration such as {@code 30s} or {@code 250ms}. */
  public static String duration(Duration time) {
    return time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
  }
}
