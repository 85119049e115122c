package dev.lockstep.internal.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.resident.PartitionWriter;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.testing.LocalRanks;
import org.junit.jupiter.api.Test;

/** Tests what a loader has compiled and loaded for later runs. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class PreloadTest {
  @Test
  void aKernelIsCompiledOnceOnAnotherThreadAndOnlyARunSeesAnError() {
    FakeHost host = new FakeHost();
    try (LocalRanks ranks = host.ranks(1)) {
      DeviceRequest device =
          new DeviceRequest("0", true, LocalRanks.HOST, Options.DEFAULTS, key -> "");
      WaitPolicy policy = WaitPolicy.of("A loader", Options.DEFAULTS, Setting.TIMEOUT, () -> {});
      for (int task = 0; task < 2; task++) {
        ResidentStore.Key key = new ResidentStore.Key(1, 0, task);
        try (PartitionWriter writer =
            ranks.store(0).writer(key, task, ranks.implementation(), device, policy)) {
          writer.precompile("", "store");
          writer.precompile("broken", "other");
          writer.preloadBlas(); // This host has none.
        }
      }
      ranks.check(
          comm -> {
            comm.device().compile("", "store");
            assertThatThrownBy(() -> comm.device().compile("broken", "other"))
                .isExactlyInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("does not compile");
          });
    }
    assertThat(host.compilations)
        .filteredOn(line -> line.startsWith("store"))
        .containsExactly("store on lockstep-preload");
    assertThat(host.misuses).isEmpty();
    assertThat(host.openResources()).isEmpty();
  }
}
