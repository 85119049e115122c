package dev.lockstep.internal.config;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The look-up of a setting by its key, in any case, with or without underscores and the Spark
 * conf's prefix.
 */
final class OptionKeys {
  private OptionKeys() {}

  static Setting<?> find(String key) {
    String wanted = plain(key);
    List<Setting<?>> all = Setting.all();
    for (Setting<?> setting : all) {
      if (wanted.equals(plain(setting.key()))) {
        return setting;
      }
    }
    Setting<?> nearest =
        Collections.min(
            all, Comparator.comparingInt(known -> distance(wanted, plain(known.key()))));
    throw new IllegalArgumentException(
        "Lockstep has no option '%s'. Did you mean %s? The options are %s."
            .formatted(
                key,
                key.startsWith(Setting.CONF_PREFIX) ? nearest : nearest.key(),
                all.stream().map(Setting::key).collect(Collectors.joining(", "))));
  }

  private static String plain(String key) {
    String lower = key.strip().toLowerCase(Locale.ROOT);
    int start = lower.startsWith(Setting.CONF_PREFIX) ? Setting.CONF_PREFIX.length() : 0;
    return lower.substring(start).replace("_", "");
  }

  /** Returns the edit distance between two keys, or a third of it if one contains the other. */
  private static int distance(String typed, String known) {
    int[] row = IntStream.rangeClosed(0, known.length()).toArray();
    for (int i = 0; i < typed.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (typed.charAt(i) == known.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, 1 + Math.min(row[j], row[j - 1]));
      }
    }
    int edits = row[known.length()];
    return known.contains(typed) || typed.contains(known) ? edits / 3 : edits;
  }
}
