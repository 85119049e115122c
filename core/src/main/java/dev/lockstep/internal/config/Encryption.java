package dev.lockstep.internal.config;

import dev.lockstep.LockstepException;
import java.util.List;
import java.util.function.UnaryOperator;

/** Whether traffic between ranks is encrypted, which follows Spark's own settings. */
public final class Encryption {
  public static final String NCCL_WARNING =
      "Spark encrypts its traffic, but NCCL cannot: buffers cross the network between hosts in the"
          + " clear. To refuse that, set "
          + Setting.REQUIRE_ENCRYPTION
          + "=true.";

  /** Only Spark 4 has this switch. */
  public static final String RPC_SSL = "spark.ssl.rpc.enabled";

  private static final List<String> SWITCHES =
      List.of("spark.network.crypto.enabled", RPC_SSL, "spark.authenticate.enableSaslEncryption");

  private Encryption() {}

  public static boolean isOn(UnaryOperator<String> sparkConf) {
    return SWITCHES.stream().anyMatch(key -> Boolean.parseBoolean(sparkConf.apply(key).strip()));
  }

  /** Refuses or warns of traffic between hosts that would be in the clear. */
  public static void checkBetweenHosts(
      Options options, UnaryOperator<String> sparkConf, boolean onGpus) {
    boolean on = isOn(sparkConf);
    if (options.get(Setting.REQUIRE_ENCRYPTION) && (onGpus || !on)) {
      throw new LockstepException(
          "%s is true, and the ranks are on several hosts, but %s"
              .formatted(
                  Setting.REQUIRE_ENCRYPTION,
                  onGpus
                      ? "NCCL cannot encrypt. Use the GPUs of one host, or the cpu backend."
                      : "Spark's encryption is off. Set spark.authenticate and %s."
                          .formatted(SWITCHES.get(0))));
    }
    if (on && onGpus) {
      boolean unused = Warnings.once(NCCL_WARNING);
    }
  }
}
