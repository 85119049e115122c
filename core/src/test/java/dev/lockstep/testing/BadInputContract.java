package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/**
 * The contract for bad arguments: they are refused with a message that shows both values, and
 * change nothing.
 */
public interface BadInputContract {
  Ranks ranks();

  @Test
  default void aWrongRootIsRefused() {
    onOneRank(
        comm -> {
          try (DeviceBuffer buffer = comm.device().allocate(INT32, 4)) {
            String size = "has " + comm.size() + " ranks";
            assertRefused(
                () -> comm.broadcast(buffer, comm.size()), "root is " + comm.size(), size);
            assertRefused(() -> comm.broadcast(new long[1], -1), "root is -1", size);
          }
        });
  }

  @Test
  default void aWrongTypeIsRefused() {
    onOneRank(
        comm -> {
          try (DeviceBuffer ints = comm.device().allocate(INT32, 4);
              DeviceBuffer floats = comm.device().allocate(FLOAT32, 4)) {
            assertRefused(() -> comm.allReduce(ints, floats, SUM), "INT32", "FLOAT32");
            assertRefused(() -> ints.copyFrom(floats), "INT32", "FLOAT32");
            assertRefused(() -> ints.copyFrom(new long[4]), "INT32", "INT64");
            assertRefused(floats::toDoubleArray, "FLOAT32", "FLOAT64");
          }
        });
  }

  @Test
  default void aWrongLengthIsRefused() {
    onOneRank(
        comm -> {
          try (DeviceBuffer four = comm.device().allocate(INT32, 4);
              DeviceBuffer five = comm.device().allocate(INT32, 5)) {
            assertRefused(() -> comm.allReduce(four, five, SUM), "4 INT32", "5 INT32");
            assertRefused(() -> four.copyTo(new int[3]), "4 INT32", "3 INT32");
            assertRefused(() -> four.view(3, 2), "2 elements from offset 3", "4 INT32");
            assertRefused(() -> four.view(1, Long.MAX_VALUE), "offset 1", "4 INT32");
            assertRefused(() -> four.view(-1, 1), "offset -1", "4 INT32");
            assertRefused(() -> comm.device().allocate(INT32, -1), "-1 INT32");
            assertRefused(() -> comm.device().allocate(INT64, 1L << 61), (1L << 61) + " INT64");
          }
        });
  }

  @Test
  default void partsThatDoNotAddUpAreRefused() {
    onOneRank(
        comm -> {
          int n = comm.size();
          long[] ones = LongStream.generate(() -> 1).limit(n).toArray();
          try (DeviceBuffer one = comm.device().allocate(INT32, 1);
              DeviceBuffer all = comm.device().allocate(INT32, 2L * n)) {
            assertRefused(() -> comm.allGather(one, all), "has 2", "1 INT32");
            assertRefused(
                () -> comm.allGather(one, all, ones), 2 * n + " INT32", Arrays.toString(ones));
            assertRefused(
                () -> comm.reduceScatter(all, new long[n + 1], one, SUM),
                "each of the " + n + " ranks");
            assertRefused(
                () -> comm.gather(all.view(0, 2).reinterpret(FLOAT32), all, comm.rank()),
                "INT32",
                "FLOAT32");
            assertRefused(
                () -> comm.allToAll(all, all.view(0, n)),
                "sends itself 2 INT32",
                "expects 1 INT32");
            if (n > 1) {
              assertRefused(() -> comm.scatter(one, one, comm.rank()), "do not divide among " + n);
              assertRefused(
                  () -> comm.allGather(all.view(0, 2), all),
                  "overlap",
                  "view(" + 2 * comm.rank() + ", 2)");
            }
          }
        });
  }

  @Test
  default void otherWrongArgumentsAreRefused() {
    onOneRank(
        comm -> {
          Device device = comm.device();
          try (DeviceBuffer buffer = device.allocate(INT32, 4)) {
            assertRefused(() -> comm.send(buffer, comm.size()), "peer is " + comm.size());
            assertRefused(() -> comm.send(buffer, comm.rank()), "sends itself", "group()");
            assertRefused(
                () -> comm.allReduceFused(List.of(buffer, buffer.view(1, 1)), SUM),
                "0 and 1",
                "overlap");
            assertRefused(() -> comm.split(-2, 0), "-2", "NO_COLOR");
            assertRefused(
                () -> comm.split(0, 0, Map.of("timeout", "1s")),
                "spark.lockstep.timeout",
                "whole job");
            assertRefused(() -> comm.batches(Collections.emptyIterator(), 0), "batch size is 0");
            assertRefused(
                () -> buffer.view(1, 2).reinterpret(INT64), "4 bytes into", "multiples of 8");
            assertRefused(() -> device.borrow(0, INT32, 1), "0x0");
            assertRefused(() -> device.borrow(buffer.address() + 1, INT32, 1), "multiple of 4");
            assertRefused(() -> device.borrowStream(-1), "stream");
          }
        });
  }

  @Test
  default void partlyOverlappingViewsAreRefused() {
    onOneRank(
        comm -> {
          try (DeviceBuffer buffer = comm.device().allocate(INT32, 4)) {
            assertRefused(
                () -> comm.allReduce(buffer.view(0, 3), buffer.view(1, 3), SUM), "overlap");
            assertRefused(() -> buffer.view(0, 3).copyFrom(buffer.view(1, 3)), "overlap");
          }
        });
  }

  @Test
  default void aClosedBufferAndItsViewsAreRefused() {
    onOneRank(
        comm -> {
          DeviceBuffer buffer = comm.device().allocate(INT32, 4);
          DeviceView view = buffer.view(1, 2);
          buffer.close();
          buffer.close();
          List<ThrowingCallable> uses =
              List.of(
                  () -> comm.allReduce(buffer, SUM),
                  () -> comm.broadcast(view, 0),
                  view::toIntArray,
                  () -> view.copyFrom(new int[2]),
                  () -> buffer.view(0, 1));
          for (ThrowingCallable use : uses) {
            assertThatThrownBy(use)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("4 INT32 elements is closed");
          }
          assertThat(comm.device().allocatedBytes()).isZero();
        });
  }

  @Test
  default void nullIsRefusedByName() {
    onOneRank(
        comm -> {
          assertThatThrownBy(() -> comm.allReduce(new int[1], null))
              .hasMessageContaining("reduction is null");
          assertThatThrownBy(() -> comm.allReduce((int[]) null, SUM))
              .hasMessageContaining("array is null");
          assertThatThrownBy(() -> comm.broadcast((DeviceView) null, 0))
              .hasMessageContaining("buffer is null");
        });
  }

  /** Only one rank errs, so a refused call that still counted would put the ranks out of step. */
  private void onOneRank(Ranks.Check mistakes) {
    ranks()
        .check(
            comm -> {
              if (comm.rank() == comm.size() - 1) {
                mistakes.call(comm);
              }
              CollectivesContract.checkAllReduce(comm, INT32, SUM, 4, 0);
            });
  }

  private static void assertRefused(ThrowingCallable call, String... values) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(values);
  }
}
