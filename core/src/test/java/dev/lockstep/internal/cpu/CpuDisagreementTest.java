package dev.lockstep.internal.cpu;

import dev.lockstep.testing.DisagreementContract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import org.junit.jupiter.api.AutoClose;

class CpuDisagreementTest implements DisagreementContract {
  @AutoClose private final LocalRanks ranks = LocalRanks.onCpu(3);

  @Override
  public Ranks ranks() {
    return ranks;
  }
}
