package dev.lockstep.internal.spark.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RendezvousServerTest {
  private final RendezvousServer server = new RendezvousServer();
  private final List<Message> answers = new ArrayList<>();

  @Test
  void aRoundIsAnsweredInRankOrderOnceAllHaveComeAndThenForgotten() {
    server.arrive(new Message.Meet("a", 1, 2, "one"), answers::add);
    server.arrive(new Message.Meet("b", 0, 2, "of another round"), answers::add);
    assertThat(answers).isEmpty();
    server.arrive(new Message.Meet("a", 0, 2, ""), answers::add);
    assertThat(answers).hasSize(2).containsOnly(new Message.Met(List.of("", "one")));
    assertThat(server.openRounds()).isEqualTo(1);
  }

  @Test
  void theOldestRoundsOfFailedStagesAreDropped() {
    for (int round = 0; round < 3 * RendezvousServer.MAX_ROUNDS; round++) {
      server.arrive(new Message.Meet("round " + round, 0, 2, ""), answers::add);
    }
    assertThat(server.openRounds()).isEqualTo(RendezvousServer.MAX_ROUNDS);
    server.arrive(
        new Message.Meet("round " + 2 * RendezvousServer.MAX_ROUNDS, 1, 2, ""), answers::add);
    assertThat(answers).as("the oldest that is kept").hasSize(2);
  }
}
