package dev.lockstep.internal.cpu;

import dev.lockstep.testing.ArithmeticContract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import org.junit.jupiter.api.AfterAll;

class CpuArithmeticTest implements ArithmeticContract {
  private static final LocalRanks RANKS = LocalRanks.onCpu(2);

  @AfterAll
  static void stop() {
    RANKS.close();
  }

  @Override
  public Ranks ranks() {
    return RANKS;
  }
}
