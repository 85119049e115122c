package dev.lockstep.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class NoticeboardTest {
  private final Noticeboard board = new Noticeboard();

  @Test
  void everyRankGetsAllMessagesByRankAndThenTheRoundIsForgotten() {
    assertThat(post("r", 1, "b\nc")).isEqualTo(Noticeboard.INCOMPLETE);
    assertThat(post("other", 0, "x")).isEqualTo(Noticeboard.INCOMPLETE);
    assertThat(post("r", 0, "")).isEqualTo("\0b\nc\0");
    assertThat(post("r", 1, "b\nc")).isEqualTo("\0b\nc\0");
    assertThat(board.openRounds()).isEqualTo(1);
  }

  @Test
  void abandonedRoundsAreDroppedBeforeOneThatIsStillPolled() {
    for (int i = 0; i < 2 * Noticeboard.MAX_ROUNDS; i++) {
      post("live", 0, "a");
      post("failed " + i, 0, "x");
    }
    assertThat(board.openRounds()).isEqualTo(Noticeboard.MAX_ROUNDS);
    assertThat(post("live", 1, "b")).isEqualTo("a\0b\0");
  }

  private String post(String round, int rank, String message) {
    return board.post(Notice.decode(new Notice(round, rank, 2, message).encode()));
  }
}
