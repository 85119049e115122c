package dev.lockstep.internal.gpu.api;

import dev.lockstep.CtaPolicy;
import dev.lockstep.internal.config.Setting;
import java.util.Optional;
import java.util.function.Function;

/**
 * The fields of {@code ncclConfig_t} that users can set as options. Parsing, checks, warnings and
 * the manual's table all come from this list.
 */
@SuppressWarnings("ImmutableEnumChecker") // Parsers have no state.
public enum ConfigField {
  BLOCKING(
      "blocking",
      21400,
      "NCCL_COMM_BLOCKING",
      Setting::flag,
      "NCCL's mode, `true` by default. With `false`, NCCL starts a thread for each call, which is"
          + " slower. In both, calls return before they finish and every wait has a deadline."),
  CGA_CLUSTER_SIZE(
      "cgaClusterSize",
      21700,
      "NCCL_CGA_CLUSTER_SIZE",
      whole(0, 8),
      "Thread blocks in a cluster, from 0 to 8."),
  MIN_CTAS(
      "minCTAs",
      21700,
      "NCCL_MIN_CTAS",
      whole(1, NcclConfig.MAX_CHANNELS),
      "The fewest thread blocks for a kernel, from 1 to 64."),
  MAX_CTAS(
      "maxCTAs",
      21700,
      "NCCL_MAX_CTAS",
      whole(1, NcclConfig.MAX_CHANNELS),
      "The most thread blocks for a kernel, from 1 to 64."),
  NET_NAME(
      "netName", 21700, "NCCL_NET", text -> text, "The network module, such as `Socket` or `IB`."),
  SPLIT_SHARE(
      "splitShare",
      21800,
      "NCCL_COMM_SPLIT_SHARE_RESOURCES",
      Setting::flag,
      "Whether splits share this communicator's connections and memory."),
  TRAFFIC_CLASS(
      "trafficClass",
      22600,
      "",
      whole(0, Integer.MAX_VALUE),
      "The quality of service, as the network module numbers it."),
  COMM_NAME("commName", 22700, "", text -> text, "A name for NCCL's logs and profilers."),
  COLLNET_ENABLE(
      "collnetEnable",
      22700,
      "NCCL_COLLNET_ENABLE",
      Setting::flag,
      "Whether switches may reduce, as with SHARP."),
  CTA_POLICY(
      "ctaPolicy",
      22700,
      "NCCL_CTA_POLICY",
      ConfigField::policy,
      "`default`, `efficiency` or, from NCCL 2.28, `zero`: see `CtaPolicy`."),
  SHRINK_SHARE(
      "shrinkShare",
      22700,
      "NCCL_COMM_SHRINK_SHARE_RESOURCES",
      Setting::flag,
      "Whether a shrunk communicator shares resources. Lockstep shrinks none."),
  NVLS_CTAS(
      "nvlsCTAs",
      22700,
      "NCCL_NVLS_NCHANNELS",
      whole(1, NcclConfig.MAX_CHANNELS),
      "Thread blocks for NVLink SHARP, from 1 to 64."),
  CHANNELS_PER_NET_PEER(
      "nChannelsPerNetPeer",
      22800,
      "NCCL_NCHANNELS_PER_NET_PEER",
      whole(1, NcclConfig.MAX_CHANNELS),
      "Channels for transfers to a peer on another host, from 1 to 64."),
  NVLINK_CENTRIC_SCHED(
      "nvlinkCentricSched",
      22800,
      "NCCL_NVLINK_UTIL_CENTRIC_SCHED_ENABLE",
      Setting::flag,
      "Whether kernels are placed to make the most of NVLink."),
  GRAPH_USAGE_MODE(
      "graphUsageMode",
      22900,
      "NCCL_GRAPH_MIXING_SUPPORT",
      whole(0, 2),
      "How CUDA graphs use the communicator, from 0 to 2. `capture` needs 2, the default."),
  NUM_RMA_CTX(
      "numRmaCtx",
      22900,
      "NCCL_NUM_RMA_CTX",
      whole(0, Integer.MAX_VALUE),
      "Contexts for one-sided operations. Lockstep makes none."),
  MAX_P2P_PEERS(
      "maxP2pPeers",
      23000,
      "NCCL_P2P_MAX_PEERS",
      whole(1, Integer.MAX_VALUE),
      "The most peers that a rank sends to or receives from at once."),
  GRAPH_STREAM_ORDERING(
      "graphStreamOrdering",
      23005,
      "NCCL_GRAPH_STREAM_ORDERING",
      Setting::flag,
      "Whether NCCL orders its captured kernels. `capture` needs `true`, the default.");

  private final Setting<Optional<?>> setting;
  private final int since;
  private final String variable;

  ConfigField(String key, int since, String variable, Function<String, ?> parser, String meaning) {
    this.setting =
        new Setting<>(
            key,
            "",
            text -> text.isEmpty() ? Optional.empty() : Optional.of(parser.apply(text)),
            meaning);
    this.since = since;
    this.variable = variable;
  }

  /** Returns its option, whose value is empty where NCCL is to choose. */
  public Setting<Optional<?>> setting() {
    return setting;
  }

  /** Returns the first NCCL version that has it. */
  public int since() {
    return since;
  }

  /** Returns the environment variable that overrides it, or the empty string. */
  public String variable() {
    return variable;
  }

  private static Function<String, Integer> whole(int min, int max) {
    return text -> Setting.whole(text, min, max);
  }

  private static CtaPolicy policy(String text) {
    for (CtaPolicy policy : CtaPolicy.values()) {
      if (text.equalsIgnoreCase(policy.name())
          || text.equals(Integer.toString(NcclConfig.code(policy)))) {
        return policy;
      }
    }
    throw new IllegalArgumentException("default, efficiency or zero");
  }
}
