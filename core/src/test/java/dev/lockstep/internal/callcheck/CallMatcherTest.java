package dev.lockstep.internal.callcheck;

import static dev.lockstep.ElementType.INT8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CallMatcherTest {
  private static final RankSet ALL = new RankSet("", List.of(0, 1, 2, 3));
  private static final RankSet PAIR = new RankSet("1/0", List.of(1, 0));
  private final CallMatcher matcher = new CallMatcher(4);

  @Test
  void theReportPutsTheOddRankFirst() {
    for (int rank = 0; rank < 4; rank++) {
      for (int call = 0; call < 40; call++) {
        make(rank, barrier(ALL));
      }
      make(
          rank,
          Call.collective(
              ALL,
              rank == 2
                  ? new CallSignature(Operation.BROADCAST, 10, ElementType.FLOAT64, null, 0)
                  : new CallSignature(
                      Operation.ALL_REDUCE,
                      10,
                      ElementType.FLOAT64,
                      ReduceOp.SUM,
                      CallSignature.NO_ROOT)));
    }
    assertThat(matcher.isStuck()).isTrue();
    assertThat(
            RankPosition.report(
                IntStream.range(0, 4).mapToObj(matcher::position).toList(),
                rank -> "Rank " + rank + " (executor 5, host b)"))
        .isEqualTo(
            "Rank 2 (executor 5, host b) is at call 41, broadcast of 10 FLOAT64 from rank 0; ranks"
                + " 0, 1 and 3 are at call 41, allReduce of 10 FLOAT64 by SUM.");
  }

  @Test
  void twoCommunicatorsInOppositeOrdersAreStuck() {
    make(0, barrier(ALL));
    make(0, barrier(PAIR));
    assertThat(matcher.isStuck()).isFalse();
    make(1, barrier(PAIR));
    assertThat(matcher.isStuck()).isTrue();
  }

  @Test
  void aRingOfSendsIsStuckOnlyOnceItCloses() {
    for (int rank = 0; rank < 4; rank++) {
      assertThat(matcher.isStuck()).isFalse();
      make(rank, Call.transfer(ALL, Operation.SEND, (rank + 1) % 4, 1, INT8));
    }
    assertThat(matcher.isStuck()).isTrue();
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
        RankSet rankSet = random.nextBoolean() ? ALL : PAIR;
        rankSet.members().forEach(rank -> programs.get(rank).add(new Call[] {barrier(rankSet)}));
        continue;
      }
      programs
          .get(from)
          .add(
              new Call[] {
                Call.transfer(ALL, Operation.RECEIVE, to, 2, INT8),
                Call.transfer(ALL, Operation.SEND, to, step, INT8)
              });
      programs.get(to).add(new Call[] {Call.transfer(ALL, Operation.RECEIVE, from, step, INT8)});
      programs.get(to).add(new Call[] {Call.transfer(ALL, Operation.SEND, from, 2, INT8)});
    }
    while (!matcher.isFinished()) {
      int rank = random.nextInt(4);
      if (programs.get(rank).isEmpty()) {
        matcher.markReturned(rank);
      } else {
        make(rank, programs.get(rank).remove());
      }
      assertThat(matcher.isStuck()).isFalse();
    }
  }

  private static Call barrier(RankSet rankSet) {
    return Call.collective(rankSet, CallSignature.of(Operation.BARRIER));
  }

  private void make(int rank, Call... step) {
    CheckMessage.decode(
            new CheckMessage(
                    CheckMessage.Kind.CALLS, "", CheckMessage.encodeSteps(List.of(List.of(step))))
                .encode())
        .addStepsTo(matcher, rank);
    matcher.match(rank);
  }
}
