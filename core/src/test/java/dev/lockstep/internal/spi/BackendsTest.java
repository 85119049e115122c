package dev.lockstep.internal.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.config.Options;
import org.junit.jupiter.api.Test;

/** Tests of the choice of backend, where the class path has only the CPU backend. */
class BackendsTest {
  @Test
  void autoTakesTheCpuWhereThereAreNoGpus() {
    assertThat(Backends.select(Options.DEFAULTS, false, true).name()).isEqualTo("cpu");
  }

  @Test
  void assignedGpusLeadToTheCpuOnlyOnRequest() {
    assertThatThrownBy(() -> Backends.select(Options.DEFAULTS, true, false))
        .hasMessageContaining("lacks a backend for the GPUs");
    assertThat(Backends.select(Options.DEFAULTS.with("backend", "CPU"), true, false).name())
        .isEqualTo("cpu");
  }
}
