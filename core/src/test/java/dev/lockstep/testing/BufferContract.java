package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ElementType.UINT32;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.OutOfDeviceMemoryException;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for device memory: its contents, its lifetime and its caps. */
public interface BufferContract {
  Ranks ranks();

  @Test
  default void aNewBufferIsZeroEvenIfThePoolHadUsedIt() {
    ranks()
        .check(
            comm -> {
              comm.device().upload((long[]) Samples.of(INT64, 1000, 1, 0)).close();
              try (DeviceBuffer buffer = comm.device().allocate(INT64, 1000)) {
                assertThat(buffer.toLongArray()).hasSize(1000).containsOnly(0);
              }
            });
  }

  @Test
  default void copiesLongerThanTheStagingMemoryArriveWhole() {
    ranks()
        .check(
            Map.of("maxHostMemory", "64k"),
            comm -> {
              for (ElementType type : ElementType.values()) {
                Object values = Samples.of(type, 70_001, 2, comm.rank());
                try (DeviceBuffer first = Samples.upload(comm.device(), type, values);
                    DeviceBuffer second = comm.device().allocate(type, 70_001)) {
                  second.copyFrom(first);
                  Samples.assertSame(Samples.download(second), values, "the copy of " + first);
                }
              }
            });
  }

  @Test
  default void anArrayMayChangeAsSoonAsItIsUploaded() {
    ranks()
        .check(
            comm -> {
              int[] value = new int[1];
              try (DeviceBuffer buffer = comm.device().allocate(INT32, 600)) {
                comm.allReduce(buffer, SUM); // The copies queue behind this.
                for (int i = 0; i < 600; i++) {
                  value[0] = i;
                  buffer.view(i, 1).copyFrom(value);
                }
                assertThat(buffer.toIntArray()).isEqualTo(IntStream.range(0, 600).toArray());
              }
            });
  }

  @Test
  default void closingABufferInUseDefersItsReuse() {
    ranks()
        .check(
            comm -> {
              Thread.sleep(comm.rank() == 0 ? 0 : 50); // So that rank 0's call is still pending.
              try (DeviceBuffer sums = comm.device().allocate(INT64, 5000)) {
                try (DeviceBuffer input =
                    comm.device().upload((long[]) Samples.of(INT64, 5000, 7, comm.rank()))) {
                  comm.allReduce(input, sums, SUM);
                }
                try (DeviceBuffer sameSize = comm.device().allocate(INT64, 5000)) {
                  Samples.assertSame(
                      sums.toLongArray(),
                      Samples.reduced(INT64, 5000, 7, comm.size(), SUM),
                      "the sums");
                  assertThat(sameSize.toLongArray()).containsOnly(0);
                }
              }
            });
  }

  @Test
  default void aKeptBufferLastsUntilItIsDropped() {
    ranks()
        .check(
            comm -> {
              comm.device().keep("weights", comm.device().upload(new int[] {-1}));
              try (DeviceBuffer weights = comm.device().upload(new int[] {comm.rank(), 1})) {
                comm.device().keep("weights", weights);
                comm.allReduce(weights.view(1, 1), SUM);
              }
            });
    ranks()
        .check(
            comm -> {
              DeviceView weights = comm.device().kept("weights").orElseThrow();
              assertThat(weights.toIntArray()).containsExactly(comm.rank(), comm.size());
              assertThat(comm.device().allocatedBytes()).isEqualTo(8);
              assertThat(comm.device().drop("weights")).isTrue();
              assertThat(comm.device().drop("weights")).isFalse();
              assertThatThrownBy(weights::toIntArray).isInstanceOf(IllegalStateException.class);
              assertThat(comm.device().allocatedBytes()).isZero();
            });
  }

  @Test
  default void reinterpretingShowsTheBits() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer halves =
                  Samples.upload(comm.device(), FLOAT16, new float[] {9, 9, 1, -2})) {
                assertThat(halves.view(2, 2).reinterpret(UINT32).toIntArray())
                    .containsExactly(0xc0003c00);
              }
            });
  }

  @Test
  default void whatATaskLeaksIsFreedWhenItEnds() {
    assertThat(
            ranks()
                .<Long>run(
                    comm -> {
                      comm.device().allocate(FLOAT64, 1000);
                      return comm.device().allocatedBytes();
                    }))
        .containsOnly(8000L);
    assertThat(ranks().<Long>run(comm -> comm.device().allocatedBytes())).containsOnly(0L);
  }

  @Test
  default void theCapRefusesWithTheSizesAndTheCommunicatorLivesOn() {
    ranks()
        .check(
            Map.of("maxDeviceMemory", "3m"),
            comm -> {
              try (DeviceBuffer held = comm.device().allocate(INT8, 2 << 20)) {
                assertThatThrownBy(() -> comm.device().allocate(FLOAT32, 384 << 10))
                    .isInstanceOf(OutOfDeviceMemoryException.class)
                    .hasMessageContainingAll(
                        "Rank " + comm.rank(),
                        "allocate 1.5 MiB",
                        "hold 2.0 MiB of a cap of 3.0 MiB",
                        "spark.lockstep.maxDeviceMemory");
                assertThat(comm.device().allocatedBytes()).isEqualTo(held.count());
              }
              comm.device().allocate(INT8, 3 << 20).close();
              CollectivesContract.checkAllReduce(comm, INT32, SUM, 3, 0);
            });
  }

  @Test
  default void theDeviceRefusesWithTheSizesAndTheCommunicatorLivesOn() {
    ranks()
        .check(
            Map.of("maxDeviceMemory", "2048t"),
            comm -> {
              assertThatThrownBy(() -> comm.device().allocate(INT8, 1L << 50))
                  .isInstanceOf(OutOfDeviceMemoryException.class)
                  .hasMessageContainingAll(
                      "allocate 1.0 PiB", "cap of 2.0 PiB", "free of", "hold the rest");
              CollectivesContract.checkAllReduce(comm, INT32, SUM, 3, 0);
            });
  }
}
