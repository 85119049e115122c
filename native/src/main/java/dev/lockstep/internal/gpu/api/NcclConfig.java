package dev.lockstep.internal.gpu.api;

import dev.lockstep.CtaPolicy;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Warnings;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The values of a communicator's {@code ncclConfig_t}.
 *
 * @param version the version of the NCCL that receives them
 */
public record NcclConfig(Options options, int version) {
  public static final int UNSET = Integer.MIN_VALUE;

  /** What marks the struct as initialised. */
  public static final int MAGIC = 0xcafebeef;

  static final int MAX_CHANNELS = 64;

  /** Makes the checks that need no loaded library, so that Spark's driver can make them too. */
  public static void check(Options options) {
    NcclConfig config = new NcclConfig(options, 0);
    if (config.number(ConfigField.MIN_CTAS) > config.number(ConfigField.MAX_CTAS)) {
      throw new IllegalArgumentException(
          "%s is %d, which is more than %s, %d. Swap them, or remove one."
              .formatted(
                  ConfigField.MIN_CTAS.setting(), config.number(ConfigField.MIN_CTAS),
                  ConfigField.MAX_CTAS.setting(), config.number(ConfigField.MAX_CTAS)));
    }
    if (config.value(ConfigField.SHRINK_SHARE).isPresent()) {
      Warnings.noEffect(
          ConfigField.SHRINK_SHARE.setting(), "because Lockstep shrinks no communicators");
    }
  }

  public int number(ConfigField field) {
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

  public @Nullable String text(ConfigField field) {
    return (String) value(field).orElse(null);
  }

  /** Returns an NCCL version code as people write it: 2.28.9 for 22809. */
  public static String versionText(int version) {
    int minors = version < 10_000 ? 1000 : 10_000; // The code gained a digit in 2.9.
    return "%d.%d.%d".formatted(version / minors, version % minors / 100, version % 100);
  }

  public static int code(CtaPolicy policy) {
    return switch (policy) {
      case DEFAULT -> 0;
      case EFFICIENCY -> 1;
      case ZERO -> 2;
    };
  }

  /** Returns the value that the user gave, or empty if NCCL is to choose. */
  public Optional<?> value(ConfigField field) {
    return options.get(field.setting());
  }
}
