package dev.lockstep.internal.cpu;

import dev.lockstep.testing.CapturedMatrixContract;
import dev.lockstep.testing.Contract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import java.util.stream.IntStream;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0} ranks")
@MethodSource("sizes")
class CpuContractTest implements Contract, CapturedMatrixContract {
  private static LocalRanks ranks;

  @Parameter int size;

  static IntStream sizes() {
    return Boolean.getBoolean("lockstep.full")
        ? IntStream.rangeClosed(1, 7)
        : IntStream.of(1, 2, 5);
  }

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
