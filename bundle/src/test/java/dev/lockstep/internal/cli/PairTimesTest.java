package dev.lockstep.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class PairTimesTest {
  @Test
  void aSlowLinkAndTcpAreNotedButANetworkIsNotComparedWithNvlink() {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PairTimes.show(
        List.of(
            new PairTimes.Report(
                "a",
                List.of(
                    pair(0, 1, 200, "P2P"),
                    pair(0, 2, 10, "NET/Socket"),
                    pair(0, 3, 9, "NET/Socket"))),
            new PairTimes.Report(
                "a", List.of(pair(1, 2, 1, "NET/Socket"), pair(1, 3, 10, "NET/Socket"))),
            new PairTimes.Report("b", List.of(pair(2, 3, 200, "P2P"))),
            new PairTimes.Report("b", List.of())),
        new Findings(new PrintStream(text, true, UTF_8)));

    assertThat(text.toString(UTF_8).lines().filter(line -> line.contains("note")))
        .satisfiesExactly(
            slow ->
                assertThat(slow)
                    .contains(
                        "Ranks 1 (a) and 2 (b): 5 us, 1.0 GiB/s, over NET/Socket", "10.0 GiB/s"),
            tcp -> assertThat(tcp).contains("TCP for 4 of 6"));
  }

  private static PairTimes.Pair pair(int rank, int peer, long gibibytes, String transport) {
    return new PairTimes.Pair(rank, peer, 5, (double) (gibibytes << 30), transport);
  }
}
