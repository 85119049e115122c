package dev.lockstep.internal.nccl;

import dev.lockstep.CtaPolicy;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Warnings;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's options, as the loaded NCCL takes them.
 *
 * @param version of that NCCL
 */
record NcclConfig(Options options, int version) {
  static final int UNSET = Integer.MIN_VALUE;
  static final int MAX_CHANNELS = 64;
  private static final int ZERO_POLICY_SINCE = 22800;

  /** Checks what needs no library, so that the driver can. */
  static void checkAlone(Options options) {
    NcclConfig config = new NcclConfig(options, 0);
    if (config.number(ConfigField.MIN_CTAS) > config.number(ConfigField.MAX_CTAS)) {
      throw new IllegalArgumentException(
          "%s is %d, which is more than %s, %d. Swap them, or remove one."
              .formatted(
                  ConfigField.MIN_CTAS.setting(), config.number(ConfigField.MIN_CTAS),
                  ConfigField.MAX_CTAS.setting(), config.number(ConfigField.MAX_CTAS)));
    }
    if (config.number(ConfigField.BLOCKING) == 1) {
      Warnings.noEffect(
          ConfigField.BLOCKING.setting(),
          "because a blocking NCCL could wait for ever. Call await() to block");
    }
    for (ConfigField field : List.of(ConfigField.SHRINK_SHARE, ConfigField.GRAPH_STREAM_ORDERING)) {
      if (config.value(field).isPresent()) {
        Warnings.noEffect(
            field.setting(), "because Lockstep neither shrinks communicators nor captures graphs");
      }
    }
  }

  /** An older NCCL would drop a newer field without a word. */
  static NcclConfig of(Options options, Libraries libraries) {
    NcclConfig config = new NcclConfig(options, libraries.ncclVersion());
    for (ConfigField field : ConfigField.values()) {
      Object value = config.value(field).orElse(null);
      if (value != null) {
        int since = value == CtaPolicy.ZERO ? ZERO_POLICY_SINCE : field.since();
        libraries.requireNccl(since, field.setting() + "=" + value);
        if (since > Presets.NEWEST_NCCL) {
          throw new IllegalArgumentException(
              "%s=%s is from %s, but this jar can pass only the options of %s. Do without it. Or: %s"
                  .formatted(
                      field.setting(),
                      value,
                      Libraries.ncclName(since),
                      Libraries.ncclName(Presets.NEWEST_NCCL),
                      Build.useTheOther()));
        }
      }
      String override = libraries.environment().get(field.variable());
      if (override != null && field == ConfigField.BLOCKING && override.strip().equals("1")) {
        Warnings.once(
            "%s=1 overrides %s, and lets NCCL wait for a lost peer for ever. Unset it."
                .formatted(field.variable(), field.setting()));
      } else if (override != null && value != null) {
        Warnings.noEffect(
            field.setting(), "because %s=%s overrides it".formatted(field.variable(), override));
      }
    }
    return config;
  }

  int number(ConfigField field) {
    Object value = value(field).orElse(null);
    if (value == null) {
      // NCCL takes a missing maximum for a very small one.
      return field == ConfigField.MAX_CTAS && value(ConfigField.MIN_CTAS).isPresent()
          ? MAX_CHANNELS
          : UNSET;
    }
    if (value instanceof CtaPolicy policy) {
      return code(policy);
    }
    return value instanceof Boolean flag ? (flag ? 1 : 0) : (Integer) value;
  }

  @Nullable String text(ConfigField field) {
    return (String) value(field).orElse(null);
  }

  static int code(CtaPolicy policy) {
    return switch (policy) {
      case DEFAULT -> 0;
      case EFFICIENCY -> 1;
      case ZERO -> 2;
    };
  }

  private Optional<?> value(ConfigField field) {
    return options.get(field.setting());
  }
}
