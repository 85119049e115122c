package dev.lockstep.internal.cpu;

import dev.lockstep.testing.CapturedMatrixContract;
import dev.lockstep.testing.Contract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass(name = "{0} ranks")
@ValueSource(ints = {1, 2, 3, 4, 5, 6, 7})
class CpuContractTest implements Contract, CapturedMatrixContract {
  private static LocalRanks ranks;

  @Parameter int size;

  @BeforeParameterizedClassInvocation
  static void start(int size) {
    ranks = LocalRanks.onCpu(size);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    ranks.close();
  }

  @Override
  public Ranks ranks() {
    return ranks;
  }
}
