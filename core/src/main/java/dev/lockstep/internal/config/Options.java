package dev.lockstep.internal.config;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A job's options: immutable, and checked when they are set. */
public final class Options implements Serializable {
  public static final Options DEFAULTS = new Options(Map.of());
  private static final long serialVersionUID = 1;

  private final TreeMap<String, String> texts;

  private Options(Map<String, String> texts) {
    this.texts = new TreeMap<>(texts);
  }

  /**
   * Reads settings from a map. It has no order, so two spellings of one key must have the same
   * value.
   */
  public static Options of(Map<String, String> settings) {
    Options options = DEFAULTS;
    Map<Setting<?>, String> spellings = new HashMap<>();
    for (Map.Entry<String, String> entry : settings.entrySet()) {
      Options next = options.with(entry.getKey(), entry.getValue());
      Setting<?> setting = OptionKeys.find(entry.getKey());
      String other = spellings.put(setting, entry.getKey());
      if (other != null && !options.get(setting).equals(next.get(setting))) {
        throw new IllegalArgumentException(
            "%s=%s and %s=%s are the same option. Remove one."
                .formatted(other, settings.get(other), entry.getKey(), entry.getValue()));
      }
      options = next;
    }
    return options;
  }

  /** Returns these options with one replaced. The key may have the Spark conf's prefix. */
  public Options with(String key, String value) {
    Setting<?> setting = OptionKeys.find(requireNonNull(key, "The option's key is null."));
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
    return setting.parser().apply(text(setting));
  }

  public String text(Setting<?> setting) {
    return texts.getOrDefault(setting.key(), setting.defaultText());
  }

  /** Returns the settings that do not have their default value. */
  public List<Setting<?>> changed() {
    return given().stream().filter(setting -> !get(setting).equals(DEFAULTS.get(setting))).toList();
  }

  /** Returns the settings that were given a value, even their default. */
  public List<Setting<?>> given() {
    return Setting.all().stream().filter(setting -> texts.containsKey(setting.key())).toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Options those && texts.equals(those.texts);
  }

  @Override
  public int hashCode() {
    return texts.hashCode();
  }

  /** Lists the settings that do not have their default value, for people. */
  public String describe() {
    return changed().stream()
        .map(setting -> setting.key() + "=" + text(setting))
        .collect(Collectors.joining(", "));
  }

  /** Returns text that is equal for options that make the same communicator. */
  public String communicatorKey() {
    return changed().stream()
        .filter(Setting::isPerCommunicator)
        .map(
            setting ->
                setting.key()
                    + "="
                    + (get(setting) instanceof Optional<?> held
                        ? held.orElseThrow()
                        : get(setting)))
        .collect(Collectors.joining(", ", "{", "}"));
  }
}
