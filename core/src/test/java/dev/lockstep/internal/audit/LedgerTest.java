package dev.lockstep.internal.audit;

import static dev.lockstep.ElementType.INT8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private static final Party ALL = new Party("", List.of(0, 1, 2, 3));
  private static final Party PAIR = new Party("1/0", List.of(1, 0));
  private final Ledger ledger = new Ledger(4);

  @Test
  void theReportPutsTheOddRankFirst() {
    for (int rank = 0; rank < 4; rank++) {
      for (int call = 0; call < 40; call++) {
        make(rank, collective(ALL, "barrier"));
      }
      make(rank, collective(ALL, (rank == 2 ? "broadcast" : "allReduce") + " of 10 FLOAT64"));
    }
    assertThat(ledger.isStuck()).isTrue();
    assertThat(
            Position.report(
                IntStream.range(0, 4).mapToObj(ledger::position).toList(),
                rank -> "Rank " + rank + " (executor 5, host b)"))
        .isEqualTo(
            "Rank 2 (executor 5, host b) is at call 41, broadcast of 10 FLOAT64; ranks 0, 1 and 3"
                + " are at call 41, allReduce of 10 FLOAT64.");
  }

  @Test
  void twoCommunicatorsInOppositeOrdersAreStuck() {
    make(0, collective(ALL, "barrier"));
    make(0, collective(PAIR, "barrier"));
    assertThat(ledger.isStuck()).isFalse();
    make(1, collective(PAIR, "barrier"));
    assertThat(ledger.isStuck()).isTrue();
  }

  @Test
  void aRingOfSendsIsStuckOnlyOnceItCloses() {
    for (int rank = 0; rank < 4; rank++) {
      assertThat(ledger.isStuck()).isFalse();
      make(rank, Call.transfer(ALL, Call.Kind.SEND, (rank + 1) % 4, 1, INT8));
    }
    assertThat(ledger.isStuck()).isTrue();
  }

  /** A program that is right, cut from one global order, arrives in any interleaving. */
  @Test
  void ranksThatAreOnlySlowAreNeverStuck() {
    SplittableRandom random = new SplittableRandom(1);
    List<Deque<Call[]>> programs =
        Stream.<Deque<Call[]>>generate(ArrayDeque::new).limit(4).toList();
    for (int step = 0; step < 3000; step++) {
      int from = random.nextInt(4);
      int to = (from + random.nextInt(1, 4)) % 4;
      if (random.nextInt(3) == 0) {
        Party party = random.nextBoolean() ? ALL : PAIR;
        party
            .members()
            .forEach(rank -> programs.get(rank).add(new Call[] {collective(party, "barrier")}));
        continue;
      }
      programs
          .get(from)
          .add(
              new Call[] {
                Call.transfer(ALL, Call.Kind.RECEIVE, to, 2, INT8),
                Call.transfer(ALL, Call.Kind.SEND, to, step, INT8)
              });
      programs.get(to).add(new Call[] {Call.transfer(ALL, Call.Kind.RECEIVE, from, step, INT8)});
      programs.get(to).add(new Call[] {Call.transfer(ALL, Call.Kind.SEND, from, 2, INT8)});
    }
    while (!ledger.isFinished()) {
      int rank = random.nextInt(4);
      if (programs.get(rank).isEmpty()) {
        ledger.markReturned(rank);
      } else {
        make(rank, programs.get(rank).remove());
      }
      assertThat(ledger.isStuck()).isFalse();
    }
  }

  private static Call collective(Party party, String terms) {
    return Call.collective(party, terms, List.of());
  }

  private void make(int rank, Call... step) {
    Note.decode(new Note(Note.Kind.CALLS, "", Note.encodeSteps(List.of(List.of(step)))).encode())
        .addStepsTo(ledger, rank);
    ledger.match(rank);
  }
}
