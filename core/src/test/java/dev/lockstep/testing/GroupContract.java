package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.GroupedCalls;
import dev.lockstep.Work;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for sends and receives, groups, fusion and splits. */
public interface GroupContract {
  Ranks ranks();

  @Test
  default void aMessagePassesDownAChainInOrder() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer values =
                  comm.device().upload(new int[] {comm.rank() + 1, comm.rank() + 2})) {
                for (int i = 0; i < 2; i++) {
                  if (comm.rank() > 0) {
                    comm.receive(values.view(i, 1), comm.rank() - 1);
                  }
                  if (comm.rank() < comm.size() - 1) {
                    comm.send(values.view(i, 1), comm.rank() + 1);
                  }
                }
                assertThat(values.toIntArray()).containsExactly(1, 2);
              }
            });
  }

  @Test
  default void oneEndMayGroupWhatTheOtherDoesInTurn() {
    assumeTrue(ranks().size() > 1);
    ranks()
        .check(
            whole -> {
              // A split that no other test makes, so that the two have never been connected.
              Communicator comm = whole.split(whole.rank() < 2 ? 77 : Communicator.NO_COLOR, 0);
              if (comm == null) {
                return;
              }
              try (DeviceBuffer values = comm.device().upload(new int[] {comm.rank() + 5, 0})) {
                if (comm.rank() == 0) {
                  comm.group(
                      () -> {
                        comm.receive(values.view(1, 1), 1);
                        comm.send(values.view(0, 1), 1);
                      });
                } else {
                  comm.receive(values.view(1, 1), 0).await();
                  comm.send(values.view(0, 1), 0);
                }
                assertThat(values.toIntArray()[1]).isEqualTo(6 - comm.rank());
              }
            });
  }

  @Test
  default void aBufferClosedInAGroupLivesUntilItsSendEnds() {
    ranks()
        .check(
            comm -> {
              int count = 300_000;
              int previous = (comm.rank() + comm.size() - 1) % comm.size();
              Thread.sleep(comm.rank() == 0 ? 0 : 50); // So that rank 0's send stays pending.
              try (DeviceBuffer received = comm.device().allocate(INT64, count)) {
                comm.group(
                    () -> {
                      try (DeviceBuffer sent =
                          comm.device().upload((long[]) Samples.of(INT64, count, 1, comm.rank()))) {
                        comm.send(sent, (comm.rank() + 1) % comm.size());
                      }
                      comm.device().allocate(INT64, count).close();
                      comm.receive(received, previous);
                    });
                comm.device().allocate(INT64, count).close();
                Samples.assertSame(
                    received.toLongArray(), Samples.of(INT64, count, 1, previous), "the message");
              }
              assertThat(comm.device().allocatedBytes()).isZero();
            });
  }

  @Test
  default void aGroupMaySpanCommunicatorsInAnyOrder() {
    ranks()
        .check(
            comm -> {
              int n = comm.size();
              Communicator reversed = comm.split(0, -comm.rank());
              try (DeviceBuffer values =
                  comm.device().upload(new int[] {1, comm.rank(), comm.rank(), 0, 2})) {
                List<Runnable> calls =
                    new ArrayList<>(
                        List.of(
                            () -> {
                              comm.allReduce(values.view(0, 1), SUM);
                              comm.group(() -> comm.allReduce(values.view(4, 1), SUM));
                            },
                            () -> reversed.broadcast(values.view(1, 1), 0),
                            () -> comm.send(values.view(2, 1), (comm.rank() + 1) % n),
                            () -> comm.receive(values.view(3, 1), (comm.rank() + n - 1) % n)));
                Collections.rotate(calls, comm.rank());
                comm.group(() -> calls.forEach(Runnable::run)).await();
                assertThat(values.toIntArray())
                    .containsExactly(n, n - 1, comm.rank(), (comm.rank() + n - 1) % n, 2 * n);
              }
            });
  }

  @Test
  default void aGroupThatThrowsStartsNothing() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer value = comm.device().upload(new int[] {1})) {
                List<Work> started = new ArrayList<>();
                List<GroupedCalls> mistakes =
                    List.of(
                        value::toIntArray,
                        () -> comm.broadcast(value, 0),
                        () -> started.get(started.size() - 1).await(),
                        comm::barrier,
                        () -> comm.allGatherObjects(1));
                for (GroupedCalls mistake : mistakes) {
                  assertThatThrownBy(
                          () ->
                              comm.group(
                                  () -> {
                                    started.add(comm.group(() -> comm.allReduce(value, SUM)));
                                    mistake.make();
                                  }))
                      .isInstanceOf(IllegalStateException.class)
                      .hasMessageContaining("group()");
                }
                assertThatThrownBy(started.get(0)::await).hasMessageContaining("never started");
                assertThat(started.get(0).completion()).isCompletedExceptionally();
                comm.allReduce(value, SUM);
                assertThat(value.toIntArray()).containsExactly(comm.size());
              }
            });
  }

  @Test
  default void aFusedAllReduceGivesEachBufferItsOwnResult() {
    ranks()
        .check(
            comm -> {
              SplittableRandom random = new SplittableRandom(3);
              List<DeviceBuffer> buffers = new ArrayList<>();
              for (int i = 0; i < 40; i++) {
                ElementType type = List.of(INT8, FLOAT64, FLOAT16).get(i % 3);
                buffers.add(
                    Samples.upload(
                        comm.device(),
                        type,
                        Samples.of(type, i == 7 ? 40_000 : random.nextInt(9), i, comm.rank())));
              }
              comm.allReduceFused(List.of(), SUM);
              comm.allReduceFused(buffers, SUM);
              for (int i = 0; i < buffers.size(); i++) {
                try (DeviceBuffer buffer = buffers.get(i)) {
                  Samples.assertReduced(
                      buffer,
                      Samples.reduced(buffer.type(), (int) buffer.count(), i, comm.size(), SUM),
                      SUM,
                      comm.size());
                }
              }
              assertThat(comm.device().allocatedBytes()).isZero();
            });
  }

  @Test
  default void splitsAreRankedByKeyAndWorkLikeAnyCommunicator() {
    for (int job = 0; job < 2; job++) {
      int seed = job;
      ranks()
          .check(
              comm -> {
                Communicator half =
                    comm.split(
                        comm.rank() % 2, -comm.rank(), Map.of("lazy_setup_channels", "false"));
                List<Integer> expected =
                    IntStream.range(0, comm.size())
                        .filter(rank -> rank % 2 == comm.rank() % 2)
                        .boxed()
                        .sorted(Comparator.reverseOrder())
                        .toList();
                assertThat(half.allGatherObjects(comm.rank())).isEqualTo(expected);
                assertThat(half.rank()).isEqualTo(expected.indexOf(comm.rank()));
                new Trial(half, INT32, seed, 50).moves();
                new Trial(half, INT32, seed, 50).reductions(SUM);
                Communicator first = half.split(half.rank() == 0 ? 0 : Communicator.NO_COLOR, 0);
                assertThat(first == null ? 0 : first.size()).isEqualTo(half.rank() == 0 ? 1 : 0);
                CollectivesContract.checkAllReduce(comm, INT32, SUM, 3, 0);
              });
    }
  }

  @Test
  default void aWindowWorksLikeAnyBuffer() {
    try {
      ranks().check(comm -> comm.allocateWindow(INT32, 1).close());
    } catch (RuntimeException e) {
      assertThat(e).hasMessageContaining("allocateWindow needs NCCL 2.27.3");
      abort("This NCCL has no windows, and says so.");
    }
    ranks()
        .check(
            comm -> {
              for (int round = 0; round < 2; round++) {
                try (DeviceBuffer window = comm.allocateWindow(INT32, comm.size())) {
                  assertThat(window.toIntArray()).containsOnly(0);
                  window.view(comm.rank(), 1).copyFrom(new int[] {comm.rank()});
                  comm.allGather(window.view(comm.rank(), 1), window);
                  assertThat(window.toIntArray())
                      .isEqualTo(IntStream.range(0, comm.size()).toArray());
                  assertThat(comm.device().allocatedBytes()).isEqualTo(4L * comm.size());
                }
              }
            });
  }
}
