package dev.lockstep.testing;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.Graph;
import dev.lockstep.GroupedCalls;
import dev.lockstep.LockstepException;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract for captured graphs. */
public interface GraphContract {
  Ranks ranks();

  @Test
  default void aCaptureRunsNothingAndEachLaunchReadsTheBuffersAnew() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer input = comm.device().upload(new int[] {1, 2});
                  DeviceBuffer output = comm.device().allocate(INT32, 2);
                  Graph graph =
                      comm.capture(
                          () -> {
                            output.copyFrom(input);
                            comm.allReduce(output, SUM);
                          })) {
                assertThat(output.toIntArray()).containsOnly(0);
                for (int round = 1; round <= 3; round++) {
                  input.copyFrom(new int[] {round, -round});
                  graph.launch();
                  comm.allReduce(output, SUM);
                  int expected = round * comm.size() * comm.size();
                  assertThat(output.toIntArray()).containsExactly(expected, -expected);
                }
              }
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "true"})
  default void everyKindOfCallCanBeCaptured(String checked) {
    ranks()
        .check(Map.of("strict", checked, "checkNan", checked), GraphContract::checkEveryKindOfCall);
  }

  /** Compares two launches with two rounds of the same calls, made one by one. */
  static void checkEveryKindOfCall(Communicator comm) {
    Communicator reversed = comm.split(0, -comm.rank());
    int[] values = new SplittableRandom(comm.rank()).ints(10L * comm.size(), -99, 99).toArray();
    try (DeviceBuffer replayed = comm.device().upload(values);
        DeviceBuffer direct = comm.device().upload(values);
        Graph graph = comm.capture(() -> everyKindOfCall(comm, reversed, replayed))) {
      for (int round = 0; round < 2; round++) {
        graph.launch();
        everyKindOfCall(comm, reversed, direct);
        assertThat(replayed.toIntArray()).isEqualTo(direct.toIntArray()).isNotEqualTo(values);
      }
    }
  }

  private static void everyKindOfCall(Communicator comm, Communicator reversed, DeviceView data) {
    int size = comm.size();
    IntFunction<DeviceView> row = index -> data.view((long) index * size, size);
    comm.allReduce(row.apply(0), row.apply(1), SUM);
    comm.allReduceFused(List.of(row.apply(1), row.apply(2)), MAX);
    reversed.broadcast(row.apply(2), row.apply(3), 0);
    comm.reduce(row.apply(4), SUM, 0);
    comm.allGather(data.view(0, 1), row.apply(5));
    comm.reduceScatter(row.apply(3), data.view(0, 1), SUM);
    comm.allToAll(row.apply(6), row.apply(6));
    comm.gather(row.apply(6).view(0, 1), row.apply(7), 0);
    comm.scatter(row.apply(7), row.apply(8).view(0, 1), size - 1);
    comm.group(
        () -> {
          comm.send(row.apply(8), (comm.rank() + 1) % size);
          comm.receive(row.apply(9), (comm.rank() + size - 1) % size);
        });
  }

  @Test
  default void aGraphWithoutCollectivesIsOneRanksOwnAndWaitsForOtherStreams() {
    ranks()
        .check(
            comm -> {
              if (comm.rank() > 0) {
                return;
              }
              try (DeviceBuffer source = comm.device().upload(new int[] {4});
                  DeviceBuffer middle = comm.device().allocate(INT32, 1);
                  DeviceBuffer target = comm.device().allocate(INT32, 1);
                  DeviceStream side = comm.device().newStream();
                  Graph empty = comm.capture(() -> {});
                  Graph graph = comm.capture(() -> target.copyFrom(middle))) {
                side.copy(source, middle);
                empty.launch().await();
                for (int i = 0; i < 300; i++) {
                  graph.launch();
                }
                assertThat(target.toIntArray()).containsExactly(4);
              }
            });
  }

  @Test
  default void aGraphKeepsTheMemoryOfClosedBuffersUntilItIsClosed() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              long before = device.allocatedBytes();
              DeviceBuffer input = device.upload(new int[] {7});
              DeviceBuffer output = device.allocate(INT32, 2);
              Graph graph =
                  comm.capture(
                      () -> {
                        try (DeviceBuffer scratch = device.allocate(INT32, 2)) {
                          scratch.view(0, 1).copyFrom(input);
                          comm.allReduce(scratch, output, SUM);
                          scratch.view(1, 1).copyFrom(input);
                        }
                      });
              input.close();
              assertThat(device.allocatedBytes()).isEqualTo(before + 20);
              device.upload(new int[] {-1}).close();
              graph.launch();
              graph.launch();
              graph.close();
              graph.close();
              assertThat(device.allocatedBytes()).isEqualTo(before + 8);
              assertThat(output.toIntArray()).containsExactly(7 * comm.size(), 0);
              assertThatThrownBy(graph::launch).hasMessageContaining("The graph is closed");
              output.close();
            });
  }

  @Test
  default void aGraphIsNotLaunchedOnMemoryThatWentBackToItsLender() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer owned = comm.device().allocate(INT32, 1)) {
                DeviceBuffer borrowed = comm.device().borrow(owned.address(), INT32, 1);
                Graph graph = comm.capture(() -> comm.allReduce(borrowed, SUM));
                graph.launch();
                borrowed.close();
                assertThatThrownBy(graph::launch)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("1 INT32 borrowed elements, whose buffer is closed");
              }
            });
  }

  @Test
  default void whatAGraphCannotDoIsRefusedAndLeavesNothingBehind() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              try (DeviceBuffer data = device.upload(new int[] {1, 2});
                  DeviceStream side = device.newStream();
                  Graph other = comm.capture(() -> {})) {
                long before = device.allocatedBytes();
                List<GroupedCalls> refused =
                    List.of(
                        data::toIntArray,
                        data::address,
                        () -> data.copyFrom(new int[2]),
                        () -> device.upload(new int[2]),
                        () -> comm.allReduce(new int[2], SUM),
                        () -> comm.allReduce(data, SUM).await(),
                        () -> comm.group(() -> comm.allReduce(data, SUM)).isDone(),
                        () -> comm.onStream(side).allReduceFused(List.of(data), SUM),
                        () -> side.copy(data.view(0, 1), data.view(1, 1)),
                        comm::barrier,
                        () -> comm.allGatherObjects(1),
                        () -> comm.split(0, 0),
                        () -> comm.allocateWindow(INT32, 1),
                        () -> comm.saveCheckpoint(1),
                        () -> comm.capture(() -> {}),
                        other::launch);
                for (GroupedCalls call : refused) {
                  assertThatThrownBy(
                          () ->
                              comm.capture(
                                  () -> {
                                    comm.allReduceFused(List.of(data), SUM);
                                    call.make();
                                  }))
                      .isInstanceOf(IllegalStateException.class)
                      .hasMessageContaining("captured");
                }
                assertThatThrownBy(() -> comm.group(other::launch))
                    .hasMessageContaining("outside group()");
                assertThat(device.allocatedBytes()).isEqualTo(before);
                comm.allReduce(data, MAX);
                assertThat(data.toIntArray()).containsExactly(1, 2);
              }
            });
  }

  @Test
  default void anotherThreadsCallsAreNotCaptured() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer data = comm.device().upload(new int[] {1})) {
                comm.capture(
                        () ->
                            assertThat(
                                    CompletableFuture.supplyAsync(
                                            () -> {
                                              comm.allReduce(data, SUM);
                                              return data.toIntArray();
                                            },
                                            body -> new Thread(body).start())
                                        .join())
                                .containsExactly(comm.size()))
                    .close();
              }
            });
  }

  @Test
  default void aLaunchCannotOvertakeACallInAnotherThreadsOpenGroup() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer data = comm.device().upload(new int[] {1, 2, 3});
                  Graph near = comm.capture(() -> data.view(1, 1).copyFrom(data.view(2, 1)));
                  Graph over = comm.capture(() -> data.view(1, 1).copyFrom(data.view(0, 1)))) {
                Runnable launchBoth =
                    () -> {
                      near.launch();
                      assertThatThrownBy(over::launch).hasMessageContaining("group is still open");
                    };
                comm.group(
                    () -> {
                      comm.allReduce(data.view(0, 1), SUM);
                      CompletableFuture.runAsync(launchBoth, body -> new Thread(body).start())
                          .join();
                    });
                assertThat(data.toIntArray()).containsExactly(comm.size(), 3, 3);
              }
            });
  }

  @Test
  default void theNanCheckCoversLaunches() {
    assertThatThrownBy(
            () ->
                ranks()
                    .check(
                        Map.of("checkNan", "true"),
                        comm -> {
                          DeviceBuffer data = comm.device().upload(new float[] {1, 2});
                          Graph graph = comm.capture(() -> comm.allReduce(data, SUM));
                          graph.launch();
                          data.copyFrom(new float[] {1, Float.NaN});
                          graph.launch();
                        }))
        .hasMessageContainingAll("NaN at element 1 of its input", "in a launch of graph 1");
  }

  @Test
  default void aLaunchThatAPeerNeverJoinsTimesOutAndTheNextJobWorks() {
    assumeTrue(ranks().size() > 1);
    ranks().check(Communicator::barrier); // So that connecting need not fit in the short timeout.
    assertThatThrownBy(
            () ->
                ranks()
                    .check(
                        Map.of("timeout", "500ms"),
                        comm -> {
                          DeviceBuffer data = comm.device().allocate(INT32, 1);
                          Graph graph = comm.capture(() -> comm.allReduce(data, SUM));
                          if (comm.rank() > 0) {
                            graph.launch().await();
                          }
                          Eventually.holds(
                              () ->
                                  assertThatThrownBy(data::toIntArray)
                                      .isInstanceOf(LockstepException.class));
                        }))
        .hasMessageContainingAll(
            "timed out after 500ms", "call 2, allReduce of 1 INT32 by SUM in a launch of graph 1");
    ranks().check(comm -> CollectivesContract.checkAllReduce(comm, INT32, SUM, 10, 0));
  }
}
