package dev.lockstep.internal.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.testing.LocalRanks;
import org.junit.jupiter.api.Test;

class SharedCompilationTest {
  @Test
  void theDevicesOfAProcessCompileASourceOnce() {
    FakeHost host = new FakeHost();
    try (LocalRanks ranks = host.ranks(3)) {
      ranks.check(
          comm -> {
            comm.device().compile("", "store");
            comm.device().compile("", "store", "--fmad=false");
          });
    }
    assertThat(host.compilations).hasSize(2);
    assertThat(host.openResources()).isEmpty();
  }
}
