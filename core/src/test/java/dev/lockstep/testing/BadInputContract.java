package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Bad arguments are refused with both values, and change nothing. */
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
