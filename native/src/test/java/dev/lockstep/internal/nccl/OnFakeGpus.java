package dev.lockstep.internal.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.LocalRanks;
import org.junit.jupiter.api.AfterEach;

/** Two ranks on fake GPUs, which each test must leave in order. */
abstract class OnFakeGpus {
  final FakeHost host = new FakeHost();
  final LocalRanks ranks = host.ranks(2);

  @AfterEach
  void nothingLeaksOrIsMisused() {
    ranks.close();
    assertThat(host.openResources()).isEmpty();
    assertThat(host.misuses).isEmpty();
  }
}
