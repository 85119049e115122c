package dev.lockstep.internal.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.cuda.FakeCuda;
import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.internal.rocm.FakeAmdHost;
import dev.lockstep.testing.Contract;
import dev.lockstep.testing.GraphContract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{1} ranks of {0}")
@MethodSource("sizes")
class FakeGpuContractTest implements Contract {
  private static FakeHost host;
  private static LocalRanks ranks;

  @Parameter(0)
  FakeHost fake;

  @Parameter(1)
  int size;

  static Stream<Arguments> sizes() {
    boolean full = Boolean.getBoolean("lockstep.full");
    return Stream.concat(
        (full ? IntStream.rangeClosed(1, FakeCuda.GPUS) : IntStream.of(1, 3))
            .mapToObj(size -> Arguments.of(new FakeHost(), size)),
        (full ? IntStream.of(1, 3) : IntStream.of(3))
            .mapToObj(size -> Arguments.of(new FakeAmdHost(), size)));
  }

  /** Rank 0 gets the last GPU, so that nothing can take a rank for a GPU's index. */
  @BeforeParameterizedClassInvocation
  static void start(FakeHost fake, int size) {
    host = fake;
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
