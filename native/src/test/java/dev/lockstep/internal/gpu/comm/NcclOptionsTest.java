package dev.lockstep.internal.gpu.comm;

import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ReduceOp.MAX;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.cuda.OnFakeGpus;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclConfig;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.testing.GraphContract;
import dev.lockstep.testing.Ranks;
import dev.lockstep.testing.Trial;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SuppressWarnings("serial") // Its lambdas use its own members.
class NcclOptionsTest extends OnFakeGpus {
  @Test
  void aSplitInheritsWhatItDoesNotSetAndIsKept() {
    for (int job = 0; job < 2; job++) {
      ranks.check(
          Map.of("min_ctas", "2", "CTA_POLICY", "Zero", "commName", "mine"),
          comm -> comm.split(0, 0, Map.of("maxCtas", "4")));
    }
    assertThat(host.nccl.configs)
        .map(config -> config.number(ConfigField.MAX_CTAS))
        .containsExactlyInAnyOrder(64, 64, 4, 4);
    assertThat(host.nccl.configs)
        .allSatisfy(
            config -> {
              assertThat(config.number(ConfigField.MIN_CTAS)).isEqualTo(2);
              assertThat(config.number(ConfigField.CTA_POLICY)).isEqualTo(2);
              assertThat(config.number(ConfigField.NVLS_CTAS)).isEqualTo(NcclConfig.UNSET);
              assertThat(config.text(ConfigField.COMM_NAME)).isEqualTo("mine");
            });
  }

  @Test
  void splitsDoNotPileUpOverJobs() {
    for (int job = 0; job < 40; job++) {
      int color = job;
      ranks.check(comm -> comm.split(color, 0).barrier());
      assertThat(Collections.frequency(host.openResources(), "communicator"))
          .isLessThanOrEqualTo(2 * 18);
    }
  }

  @Test
  void anOptionThatNcclIsTooOldForNamesBothVersions() {
    host.nccl.version = 22707;
    assertThatThrownBy(() -> ranks.check(Map.of("ctaPolicy", "zero"), Communicator::barrier))
        .hasMessageContainingAll("spark.lockstep.ctaPolicy=ZERO", "NCCL 2.28.0", "NCCL 2.27.7");
    ranks.check(
        Map.of("ctaPolicy", "efficiency"),
        comm -> {
          assertThatThrownBy(() -> comm.split(0, 0, Map.of("numRmaCtx", "1")))
              .hasMessageContainingAll("numRmaCtx", "2.29.0", "2.27.7");
          assertThatThrownBy(() -> comm.split(0, 0, Map.of("maxCTAs", "" + (comm.rank() + 1))))
              .hasMessageContainingAll("maxCTAs=1", "maxCTAs=2");
          assertThatThrownBy(() -> comm.split(0, 0, Map.of("minCTAs", "8", "maxCTAs", "4")))
              .hasMessageContainingAll("minCTAs is 8", "maxCTAs, 4");
          comm.barrier();
        });
  }

  @ParameterizedTest
  @CsvSource({
    "ctaPolicy,fast,'default, efficiency or zero'",
    "maxCTAs,0,from 1 to 64",
    "splitShare,maybe,true or false"
  })
  void aBadValueNamesTheValidOnes(String key, String value, String valid) {
    assertThatThrownBy(() -> Options.DEFAULTS.with(key, value))
        .hasMessageContainingAll(key, value, valid);
  }

  @Test
  void anIdleOrOverriddenSettingWarnsUnderItsName() {
    host.environment.put("NCCL_MAX_CTAS", "3");
    ranks.check(Map.of("max_ctas", "8"), Communicator::barrier);
    Backends.select(Options.DEFAULTS.with("backend", "cpu").with("net_name", "IB"), false, true);
    Backends.select(Options.DEFAULTS.with("shrinkShare", "true"), true, false);
    for (String warning :
        List.of(
            "spark.lockstep.maxCTAs has no effect because NCCL_MAX_CTAS=3 overrides it.",
            "spark.lockstep.netName has no effect on the cpu backend.",
            "spark.lockstep.shrinkShare has no effect because Lockstep shrinks no"
                + " communicators.")) {
      assertThat(Warnings.once(warning)).as(warning).isFalse();
    }
  }

  @Test
  void channelsAreSetUpAtCreationOnlyIfAsked() {
    ranks.check(comm -> {});
    assertThat(host.calls()).doesNotContainKeys("ncclAllReduce", "ncclSend");
    ranks.check(Map.of("lazySetupChannels", "false"), comm -> {});
    Map<String, Integer> atCreation = host.calls();
    assertThat(atCreation)
        .containsKeys(
            "ncclAllReduce", "ncclBroadcast", "ncclAllGather", "ncclReduceScatter", "ncclSend");
    ranks.check(Map.of("lazySetupChannels", "false"), comm -> {});
    assertThat(host.calls()).containsEntry("ncclAllReduce", atCreation.get("ncclAllReduce"));
  }

  @ParameterizedTest
  @CsvSource({"22707,false", "22803,true"})
  void ncclsOwnGatherScatterAndAllToAllAreUsedWhereItHasThem(int version, boolean has) {
    host.nccl.version = version;
    ranks.check(GraphContract::checkEveryKindOfCall);
    assertThat(List.of("ncclAlltoAll", "ncclGather", "ncclScatter"))
        .map(host.calls()::containsKey)
        .containsOnly(has);
  }

  @Test
  void aGatherOrScatterInAWindowIsSendsAndReceives() {
    ranks.check(
        comm -> {
          try (DeviceBuffer window = comm.allocateWindow(INT32, 2)) {
            DeviceView own = window.view(comm.rank(), 1);
            own.copyFrom(new int[] {comm.rank() + 5});
            comm.gather(own, window, 1);
            comm.scatter(window, own, 1);
            assertThat(window.toIntArray()).containsExactly(5, 6 * comm.rank());
          }
        });
    assertThat(host.calls()).doesNotContainKeys("ncclGather", "ncclScatter");
  }

  @Test
  void collectivesAreNotCapturedWhereNcclCannotMixGraphsWithOtherCalls() {
    host.nccl.version = 22902;
    Function<String, Ranks.Check> refusal =
        cause ->
            comm -> {
              try (DeviceBuffer data = comm.device().allocate(INT32, 1)) {
                assertThatThrownBy(() -> comm.capture(() -> comm.broadcast(data, 0)))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining(cause);
              }
            };
    ranks.check(Map.of("graphUsageMode", "1"), refusal.apply("spark.lockstep.graphUsageMode=1"));
    host.environment.put("NCCL_GRAPH_MIXING_SUPPORT", "0");
    ranks.check(refusal.apply("NCCL_GRAPH_MIXING_SUPPORT=0"));
  }

  @Test
  void anOlderGpuMovesFloat8ButIsRefusedItsReduction() {
    host.cuda.capability = 8;
    ranks.check(
        comm -> {
          new Trial(comm, FLOAT8_E4M3, 1, 9).moves();
          assertThatThrownBy(() -> new Trial(comm, FLOAT8_E4M3, 1, 9).reductions(MAX))
              .isInstanceOf(IllegalArgumentException.class)
              .hasMessageContaining("nccl backend cannot reduce FLOAT8_E4M3 by MAX");
        });
  }
}
