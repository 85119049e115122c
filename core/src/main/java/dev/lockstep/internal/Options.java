package dev.lockstep.internal;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A job's options: immutable, and checked when they are set. */
public final class Options implements Serializable {
  public static final Options DEFAULTS = new Options(Map.of());

  private static final long serialVersionUID = 1;

  private final TreeMap<String, String> texts;

  private Options(Map<String, String> texts) {
    this.texts = new TreeMap<>(texts);
  }

  /** Returns these options with one replaced. The key may have the Spark conf's prefix. */
  public Options with(String key, String value) {
    Setting<?> setting = find(requireNonNull(key, "The option's key is null."));
    String text = requireNonNull(value, () -> "The value of " + setting + " is null.").strip();
    try {
      Object unused = setting.parser().apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "%s cannot be '%s'. Use %s.".formatted(setting, value, e.getMessage()), e);
    }
    TreeMap<String, String> changed = new TreeMap<>(texts);
    changed.put(setting.key(), text);
    return new Options(changed);
  }

  /** Returns these options, overridden by those that were set in {@code other}. */
  public Options with(Options other) {
    TreeMap<String, String> changed = new TreeMap<>(texts);
    changed.putAll(other.texts);
    return new Options(changed);
  }

  public <T> T get(Setting<T> setting) {
    return setting.parser().apply(texts.getOrDefault(setting.key(), setting.defaultText()));
  }

  private static Setting<?> find(String key) {
    for (Setting<?> setting : Setting.ALL) {
      if (key.equals(setting.key()) || key.equals(setting.toString())) {
        return setting;
      }
    }
    List<String> keys = Setting.ALL.stream().map(Setting::key).toList();
    throw new IllegalArgumentException(
        "Lockstep has no option '%s'. Its options are %s.".formatted(key, String.join(", ", keys)));
  }
}
