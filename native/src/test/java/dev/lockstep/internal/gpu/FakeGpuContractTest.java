package dev.lockstep.internal.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.cuda.FakeCuda;
import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.testing.Contract;
import dev.lockstep.testing.GraphContract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0} ranks")
@MethodSource("sizes")
class FakeGpuContractTest implements Contract {
  private static FakeHost host;
  private static LocalRanks ranks;

  @Parameter int size;

  static IntStream sizes() {
    return Boolean.getBoolean("lockstep.full")
        ? IntStream.rangeClosed(1, FakeCuda.GPUS)
        : IntStream.of(1, 3);
  }

  /** Rank 0 gets the last GPU, so that nothing can take a rank for a GPU's index. */
  @BeforeParameterizedClassInvocation
  static void start(int size) {
    host = new FakeHost();
    ranks = host.ranks(size).assign(rank -> Integer.toString(FakeCuda.GPUS - 1 - rank));
  }

  @AfterEach
  void theLibrariesWereUsedByTheirRules() {
    assertThat(host.misuses).isEmpty();
  }

  @AfterParameterizedClassInvocation
  static void closingReleasesEverything() {
    ranks.close();
    assertThat(host.openResources()).isEmpty();
  }

  @Test
  void nonBlockingModeWorksToo() {
    ranks.check(Map.of("blocking", "false"), GraphContract::checkEveryKindOfCall);
  }

  @Override
  public Ranks ranks() {
    return ranks;
  }
}
