package dev.lockstep.testing;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for {@code Work}, streams, borrowed memory and calls from several threads. */
public interface StreamContract {
  Ranks ranks();

  @Test
  default void aTimedWaitGivesUpWithoutHarm() {
    assumeTrue(ranks().size() > 1);
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer value = comm.device().upload(new int[] {1})) {
                comm.barrier();
                Work earlier = comm.allReduce(value, MAX);
                Thread.sleep(comm.rank() == 0 ? 0 : 500);
                Work work = comm.allReduce(value, SUM);
                if (comm.rank() == 0) {
                  assertThat(work.await(Duration.ofMillis(10))).isFalse();
                  CompletionStage<Void> later = work.completion();
                  earlier.completion().toCompletableFuture().join();
                  assertThat(later).isNotDone();
                }
                assertThat(work.await(Duration.ofDays(1_000_000))).isTrue();
                assertThat(value.toIntArray()).containsExactly(comm.size());
              }
            });
  }

  @Test
  default void aCompletionMayCallAgainAndWaitForThat() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer value = comm.device().upload(new int[] {1})) {
                CompletionStage<int[]> twice =
                    comm.allReduce(value, SUM)
                        .completion()
                        .thenRun(
                            () ->
                                comm.allReduce(value, SUM)
                                    .completion()
                                    .toCompletableFuture()
                                    .join())
                        .thenApply(done -> value.toIntArray());
                assertThat(twice.toCompletableFuture().get())
                    .containsExactly(comm.size() * comm.size());
              }
            });
  }

  @Test
  default void usesOfABufferOnDifferentStreamsKeepTheirOrder() {
    ranks()
        .check(
            comm -> {
              int count = 200_000;
              Device device = comm.device();
              try (DeviceBuffer sums = device.allocate(INT64, count);
                  DeviceBuffer copy = device.allocate(INT64, count);
                  DeviceStream in = device.newStream();
                  DeviceStream out = device.newStream()) {
                try (DeviceBuffer input =
                    device.upload((long[]) Samples.of(INT64, count, 1, comm.rank()))) {
                  in.copy(input, sums);
                }
                device.allocate(INT64, count).close();
                comm.allReduce(sums, SUM);
                out.copy(sums, copy);
                Samples.assertSame(
                    copy.toLongArray(),
                    Samples.reduced(INT64, count, 1, comm.size(), SUM),
                    "the sums");
              }
            });
  }

  /**
   * Lockstep cannot know that a borrowed buffer is one of its own, so only the streams order them.
   */
  @Test
  default void lentMemoryIsOrderedByTheStreamsThatACallNames() {
    ranks()
        .check(
            comm -> {
              int count = 200_000;
              Device device = comm.device();
              Thread.sleep(comm.rank() == 0 ? 0 : 50);
              try (DeviceBuffer input =
                      device.upload((long[]) Samples.of(INT64, count, 2, comm.rank()));
                  DeviceBuffer owned = device.allocate(INT64, count);
                  DeviceBuffer result = device.allocate(INT64, count);
                  DeviceBuffer alias = device.borrow(owned.address(), INT64, count);
                  DeviceStream lent = device.newStream();
                  DeviceStream borrowed = device.borrowStream(lent.address())) {
                lent.copy(input, owned);
                comm.group(() -> comm.onStream(borrowed).allReduce(alias, SUM))
                    .orderBefore(borrowed);
                lent.copy(owned, result);
                borrowed.mark().await();
                Samples.assertSame(
                    result.toLongArray(),
                    Samples.reduced(INT64, count, 2, comm.size(), SUM),
                    "the sums");
                assertThat(device.allocatedBytes()).isEqualTo(3 * 8L * count);
              }
            });
  }

  @Test
  default void closingBorrowedMemoryWaitsForItsCalls() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer owned = comm.device().upload(new int[] {1})) {
                Work work;
                Thread.sleep(comm.rank() == 0 ? 0 : 50);
                try (DeviceBuffer alias = comm.device().borrow(owned.address(), INT32, 1)) {
                  work = comm.allReduce(alias, SUM);
                }
                assertThat(work.isDone()).isTrue();
                assertThat(owned.toIntArray()).containsExactly(comm.size());
              }
            });
  }

  @Test
  default void aClosedStreamIsRefusedAndItsWorkStillEnds() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer values = comm.device().upload(new int[] {7, 0})) {
                DeviceStream stream = comm.device().newStream();
                Work copy = stream.copy(values.view(0, 1), values.view(1, 1));
                stream.close();
                stream.close();
                assertThatThrownBy(() -> comm.onStream(stream).allReduce(values, SUM))
                    .hasMessageContaining("stream is closed");
                assertThatThrownBy(stream::address).hasMessageContaining("stream is closed");
                copy.await();
                assertThat(values.toIntArray()).containsExactly(7, 7);
                comm.device().newStream(); // Left for the task's end to close.
              }
            });
  }

  /** Which calls meet depends on timing, so each result is checked only for being whole. */
  @Test
  default void threadsMayCallAtOnce() {
    ranks()
        .check(
            comm -> {
              List<FutureTask<Void>> threads = new ArrayList<>();
              for (int thread = 0; thread < 4; thread++) {
                threads.add(
                    new FutureTask<>(
                        () -> {
                          for (int call = 0; call < 3; call++) {
                            assertThat(
                                    comm.allGatherObjects(
                                        Integer.toString(comm.rank()).repeat(2000)))
                                .isEqualTo(
                                    IntStream.range(0, comm.size())
                                        .mapToObj(rank -> Integer.toString(rank).repeat(2000))
                                        .toList());
                          }
                        },
                        null));
                new Thread(threads.get(thread)).start();
              }
              for (FutureTask<Void> thread : threads) {
                thread.get();
              }
            });
  }
}
