package dev.lockstep.internal.cli;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.testing.LocalRanks;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("serial") // Its lambdas use its own members.
class BenchTest {
  @ParameterizedTest
  @CsvSource({
    "-b 1M -e 1K,no more than -e", "-b 0,positive size", "-f 1,at least 2", "-n 0,at least 1",
    "-d flaot,half", "-o xor,avg", "--option timout=1s,Did you mean timeout",
        "allReduce scan,Use all_reduce",
    "--json no/such/file,folder that exists"
  })
  void aBadFlagIsRefusedBeforeSparkStarts(String flags, String advice) {
    StringWriter errors = new StringWriter();
    assertThat(
            Main.commandLine()
                .setErr(new PrintWriter(errors, true))
                .execute(("bench " + flags).split(" ")))
        .isNotZero();
    assertThat(errors.toString()).contains(advice);
  }

  @ParameterizedTest
  @EnumSource(Collective.class)
  void rightResultsPassAndAMissingOneCounts(Collective collective) {
    try (LocalRanks ranks = LocalRanks.onCpu(3)) {
      ranks.check(
          comm -> {
            for (ElementType type : ElementType.values()) {
              for (ReduceOp op : collective.reduces() ? ReduceOp.values() : new ReduceOp[] {SUM}) {
                assertThat(new Sweep(collective, type, op, 1, List.of(8L, 240L), 0, 1, 1).run(comm))
                    .as("%s by %s", type, op)
                    .contains("\"wrong\":0")
                    .doesNotContainPattern("\"wrong\":[1-9]");
              }
            }
            TestData data =
                new TestData(
                    new Sweep(collective, INT32, SUM, comm.rank(), List.of(), 0, 1, 1),
                    comm.rank(),
                    3,
                    6);
            try (DeviceBuffer input = comm.device().allocate(INT32, 6);
                DeviceBuffer output = comm.device().allocate(INT32, 6)) {
              data.prepare(input, output);
              assertThat(data.countWrong(output)).isEqualTo(6);
            }
          });
    }
  }
}
