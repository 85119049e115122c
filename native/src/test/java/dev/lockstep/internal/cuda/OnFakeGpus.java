package dev.lockstep.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.LocalRanks;
import org.junit.jupiter.api.AfterEach;

/**
 * A base for tests with two ranks on fake GPUs. It fails a test that leaks or misuses a resource.
 */
public abstract class OnFakeGpus {
  public final FakeHost host = new FakeHost();
  public final LocalRanks ranks = host.ranks(2);

  @AfterEach
  void nothingLeaksOrIsMisused() {
    ranks.close();
    assertThat(host.openResources()).isEmpty();
    assertThat(host.misuses).isEmpty();
  }
}
