package dev.lockstep.internal.cpu;

import static dev.lockstep.ElementType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.DisagreementContract;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings("serial") // Its lambdas use its own members.
class CpuDisagreementTest implements DisagreementContract {
  @AutoClose private final LocalRanks ranks = LocalRanks.onCpu(3);

  @Override
  public Ranks ranks() {
    return ranks;
  }

  @ParameterizedTest
  @MethodSource("dev.lockstep.testing.DisagreementContract#cases")
  void inStrictModeNoCallThatDisagreesIsStarted(Case disagreement) {
    try (LocalRanks two = LocalRanks.onCpu(2)) {
      Set<Integer> passed = ConcurrentHashMap.newKeySet();
      two.failures(
          Map.of("strict", "true"),
          comm -> {
            (comm.rank() == 0 ? disagreement.byFirst() : disagreement.byOthers())
                .make(comm, comm.device().allocate(FLOAT64, 10));
            passed.add(comm.rank());
          });
      // Only a rank that makes no call gets through.
      assertThat(passed)
          .hasSize((disagreement.first() + disagreement.others()).contains("returned") ? 1 : 0);
    }
  }
}
