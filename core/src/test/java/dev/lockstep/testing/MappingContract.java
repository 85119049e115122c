package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.Mapping;
import java.nio.DoubleBuffer;
import java.nio.ReadOnlyBufferException;
import org.junit.jupiter.api.Test;

/** The contract for reading and writing a view in Java. */
public interface MappingContract {
  Ranks ranks();

  @Test
  default void aMappingSeesEarlierCallsAndLaterCallsSeeItsWrites() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer buffer = comm.device().upload(new double[] {1, 2, 3})) {
                int ranks = comm.size();
                comm.allReduce(buffer, SUM);
                try (Mapping mapping = buffer.view(1, 2).map()) {
                  assertThat(mapping.doubles())
                      .isEqualTo(DoubleBuffer.wrap(new double[] {2 * ranks, 3 * ranks}));
                  assertThat(mapping.bytes().getDouble(8)).isEqualTo(3 * ranks);
                  assertThat(mapping.doubles().isDirect())
                      .as("in place")
                      .isEqualTo(comm.device().backend().equals("cpu"));
                  mapping.doubles().put(1, 7);
                }
                comm.allReduce(buffer, SUM);
                assertThat(buffer.toDoubleArray())
                    .containsExactly(ranks * ranks, 2 * ranks * ranks, 7 * ranks);
              }
            });
  }

  @Test
  default void mappedElementsAreKeptFromCallsButNotFromOtherReaders() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer buffer = comm.device().upload(new int[] {1, 2, 3});
                  Mapping first = buffer.view(0, 2).mapReadOnly();
                  Mapping second = buffer.view(1, 1).mapReadOnly()) {
                assertThat(second.ints().get(0)).isEqualTo(first.ints().get(1)).isEqualTo(2);
                assertThatThrownBy(() -> first.ints().put(0, 5))
                    .isInstanceOf(ReadOnlyBufferException.class);
                assertThatThrownBy(first::floats).hasMessageContaining("INT32, not FLOAT32");
                assertThatThrownBy(buffer::map).hasMessageContaining("are mapped");
                assertThatThrownBy(() -> buffer.copyFrom(new int[3]))
                    .hasMessageContaining("are mapped");
                assertThatThrownBy(() -> comm.allReduce(buffer, SUM))
                    .hasMessageContaining("are mapped");
                assertThat(buffer.view(2, 1).toIntArray()).containsExactly(3);
              }
            });
  }

  @Test
  default void aMappingNeverReachesMemoryThatIsFreed() {
    ranks()
        .check(
            comm -> {
              long before = comm.device().allocatedBytes();
              DeviceBuffer buffer = comm.device().allocate(FLOAT64, 4);
              Mapping mapping = buffer.map();
              DoubleBuffer doubles = mapping.doubles();
              buffer.close();
              assertThat(comm.device().allocatedBytes()).isEqualTo(before + 32);
              mapping.close();
              mapping.close();
              assertThat(comm.device().allocatedBytes()).isEqualTo(before);
              assertThatThrownBy(() -> doubles.clear().get(0))
                  .isInstanceOf(IndexOutOfBoundsException.class);
              assertThatThrownBy(mapping::doubles).hasMessageContaining("is closed");
            });
  }

  @Test
  default void aMappingThatIsLeftOpenIsWrittenBack() {
    ranks()
        .check(
            comm -> {
              DeviceBuffer owner = comm.device().allocate(INT64, 2);
              comm.device().keep("mapped", owner);
              DeviceBuffer borrowed = comm.device().borrow(owner.address(), INT64, 1);
              Mapping ofBorrowed = borrowed.map();
              ofBorrowed.longs().put(0, 5);
              borrowed.close();
              assertThatThrownBy(ofBorrowed::longs).hasMessageContaining("is closed");
              owner.view(1, 1).map().longs().put(0, 6);
            });
    ranks()
        .check(
            comm -> {
              assertThat(comm.device().kept("mapped").orElseThrow().toLongArray())
                  .containsExactly(5, 6);
              comm.device().drop("mapped");
            });
  }
}
