package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.AVERAGE;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The contract for the results of the collectives. It makes few calls, since each takes 30 ms on a
 * shared GPU.
 */
public interface CollectivesContract {
  Ranks ranks();

  @Test
  default void ranksKnowTheirPlaceAndBackend() {
    int size = ranks().size();
    String backend = ranks().backend();
    assertThat(
            ranks()
                .<String>run(
                    comm -> comm.rank() + "/" + comm.size() + " " + comm.device().backend()))
        .isEqualTo(
            IntStream.range(0, size).mapToObj(rank -> rank + "/" + size + " " + backend).toList());
  }

  @Test
  default void everyOperationTypeAndReductionGivesTheHostsResult() {
    ranks()
        .check(
            comm -> {
              long seed = 1000L * comm.size();
              for (ElementType type : ElementType.values()) {
                new Trial(comm, type, seed++, 40).moves();
                for (ReduceOp op : ReduceOp.values()) {
                  if (isReducible(comm, type)) {
                    new Trial(comm, type, seed++, 40).reductions(op);
                  }
                }
              }
            });
  }

  @Test
  default void everyOperationTakesLongParts() {
    ranks()
        .check(
            comm -> {
              for (int seed = 0; seed < 2; seed++) {
                new Trial(comm, FLOAT64, seed, 40_000).moves();
                new Trial(comm, FLOAT64, seed, 40_000).reductions(seed == 0 ? SUM : AVERAGE);
              }
            });
  }

  @Test
  default void anAverageOfSmallRealsDoesNotOverflow() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer halves =
                  Samples.upload(comm.device(), FLOAT16, new float[] {60_000})) {
                comm.allReduce(halves, AVERAGE);
                assertThat(halves.toFloatArray()[0]).isBetween(59_800f, 60_200f);
              }
            });
  }

  @Test
  default void seededLengthsTypesAndRootsGiveJavasResult() {
    ranks()
        .check(
            comm -> {
              SplittableRandom random = new SplittableRandom(comm.size());
              for (int scale = 0; scale < 17; scale++) {
                int count = random.nextInt(1 << scale, 2 << scale);
                ElementType type =
                    ElementType.values()[random.nextInt(ElementType.values().length)];
                checkAllReduce(
                    comm,
                    isReducible(comm, type) ? type : FLOAT64,
                    ReduceOp.values()[random.nextInt(ReduceOp.values().length)],
                    count,
                    scale);
                checkBroadcast(comm, type, random.nextInt(comm.size()), count);
              }
            });
  }

  @Test
  default void everyRankCanBeTheRootOfASmallAndALargeBroadcast() {
    ranks()
        .check(
            comm -> {
              for (int root = 0; root < comm.size(); root++) {
                checkBroadcast(comm, INT8, root, 3);
                checkBroadcast(comm, INT64, root, 100_003);
              }
            });
  }

  @Test
  default void inexactSumsHaveTheSameBitsOnEveryRank() {
    List<long[]> bits =
        ranks()
            .run(
                comm -> {
                  LongStream.Builder results = LongStream.builder();
                  for (int count : new int[] {101, 20_011}) {
                    SplittableRandom random = new SplittableRandom(comm.rank());
                    double[] values =
                        random
                            .doubles(count)
                            .map(x -> Math.scalb(x - 0.5, random.nextInt(40)))
                            .toArray();
                    values[0] = Double.longBitsToDouble(0x7ff8000000000001L + comm.rank());
                    comm.allReduce(values, SUM);
                    Arrays.stream(values).mapToLong(Double::doubleToRawLongBits).forEach(results);
                  }
                  return results.build().toArray();
                });
    assertThat(Double.longBitsToDouble(bits.get(0)[0])).isNaN();
    bits.forEach(other -> Samples.assertSame(other, bits.get(0), "the sums"));
  }

  @Test
  default void minAndMaxPassOverNan() {
    ranks()
        .check(
            comm -> {
              for (ReduceOp op : List.of(MIN, MAX)) {
                double[] doubles = {comm.rank() == 0 ? 5 : Double.NaN, Double.NaN};
                float[] floats = {comm.rank() == comm.size() - 1 ? 5 : Float.NaN, Float.NaN};
                comm.allReduce(doubles, op);
                comm.allReduce(floats, op);
                assertThat(Arrays.toString(doubles) + Arrays.toString(floats))
                    .isEqualTo("[5.0, NaN][5.0, NaN]");
              }
            });
  }

  @Test
  default void outOfPlaceLeavesTheInputAndViewsLeaveTheirNeighbours() {
    ranks()
        .check(
            comm -> {
              int n = comm.size();
              try (DeviceBuffer buffer =
                  comm.device().upload(new int[] {1, 2, 3, 4, 5, 6, comm.rank(), 8})) {
                comm.allReduce(buffer.view(1, 2), buffer.view(3, 2), SUM);
                comm.broadcast(buffer.view(5, 3).view(1, 1), n - 1);
                assertThat(buffer.toIntArray()).containsExactly(1, 2, 3, 2 * n, 3 * n, 6, n - 1, 8);
              }
            });
  }

  @Test
  default void heapArraysOfEveryTypeWork() {
    ranks()
        .check(
            comm -> {
              int root = comm.size() - 1;
              for (ElementType type : List.of(INT8, INT32, INT64, FLOAT32, FLOAT64)) {
                Object reduced = Samples.of(type, 9, 3, comm.rank());
                Object sent = Samples.of(type, 9, 4, comm.rank());
                switch (type) {
                  case INT8 -> {
                    comm.allReduce((byte[]) reduced, SUM);
                    comm.broadcast((byte[]) sent, root);
                  }
                  case INT32 -> {
                    comm.allReduce((int[]) reduced, SUM);
                    comm.broadcast((int[]) sent, root);
                  }
                  case INT64 -> {
                    comm.allReduce((long[]) reduced, SUM);
                    comm.broadcast((long[]) sent, root);
                  }
                  case FLOAT32 -> {
                    comm.allReduce((float[]) reduced, SUM);
                    comm.broadcast((float[]) sent, root);
                  }
                  default -> {
                    comm.allReduce((double[]) reduced, SUM);
                    comm.broadcast((double[]) sent, root);
                  }
                }
                Samples.assertSame(
                    reduced, Samples.reduced(type, 9, 3, comm.size(), SUM), "the sum");
                Samples.assertSame(sent, Samples.of(type, 9, 4, root), "the broadcast");
              }
              assertThat(comm.device().allocatedBytes()).isZero();
            });
  }

  @Test
  default void lengthZeroIsAllowed() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer empty = comm.device().allocate(FLOAT32, 0)) {
                comm.allReduce(empty, SUM).await();
                comm.broadcast(empty, 0).await();
                comm.allReduce(new long[0], MAX);
                comm.reduce(empty, SUM, 0);
                comm.allGather(empty, empty);
                comm.reduceScatter(empty, empty, SUM);
                comm.allToAll(empty, empty);
                comm.gather(empty, empty, 0);
                comm.scatter(empty, empty, 0).await();
                assertThat(empty.toFloatArray()).isEmpty();
              }
              checkAllReduce(comm, INT32, SUM, 1, 0);
            });
  }

  @Test
  default void callsRunInOrderWithoutAnyAwait() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer buffer = comm.device().upload(new long[] {comm.rank() + 1})) {
                comm.broadcast(buffer, 0);
                List<Work> calls =
                    Stream.generate(() -> comm.allReduce(buffer, SUM)).limit(10).toList();
                calls.get(3).await();
                assertThat(calls.subList(0, 4)).allMatch(Work::isDone);
                assertThat(buffer.toLongArray()).containsExactly((long) Math.pow(comm.size(), 10));
                assertThat(calls).allMatch(Work::isDone);
              }
            });
  }

  @Test
  default void aCallFinishesThoughNoOneWaitsForIt() {
    ranks()
        .check(
            comm -> {
              try (DeviceBuffer buffer = comm.device().upload(new int[] {1})) {
                Work work = comm.allReduce(buffer, SUM);
                Eventually.holds(() -> assertThat(work.isDone()).isTrue());
                assertThat(buffer.toIntArray()).containsExactly(comm.size());
              }
            });
  }

  @Test
  default void noRankLeavesABarrierBeforeTheLastArrives() {
    List<long[]> times =
        ranks()
            .run(
                comm -> {
                  comm.barrier();
                  Thread.sleep(comm.rank() == comm.size() - 1 ? 150 : 0);
                  long arrived = System.currentTimeMillis();
                  comm.barrier();
                  return new long[] {arrived, System.currentTimeMillis()};
                });
    long lastArrival = times.get(times.size() - 1)[0];
    assertThat(times).allSatisfy(time -> assertThat(time[1]).isGreaterThanOrEqualTo(lastArrival));
  }

  static void checkAllReduce(
      Communicator comm, ElementType type, ReduceOp op, int count, long seed) {
    try (DeviceBuffer buffer =
        Samples.upload(comm.device(), type, Samples.of(type, count, seed, comm.rank()))) {
      comm.allReduce(buffer, op);
      Samples.assertReduced(
          buffer, Samples.reduced(type, count, seed, comm.size(), op), op, comm.size());
    }
  }

  static void checkBroadcast(Communicator comm, ElementType type, int root, int count) {
    try (DeviceBuffer buffer =
        Samples.upload(comm.device(), type, Samples.of(type, count, count, comm.rank()))) {
      comm.broadcast(buffer, root);
      Samples.assertSame(
          Samples.download(buffer),
          Samples.of(type, count, count, root),
          buffer + " from rank " + root);
    }
  }

  /** Checks a sum and a broadcast on both sides of the largest int. It takes 2 GiB a rank. */
  static void checkMoreElementsThanAnIntCounts(Communicator comm) {
    long count = (1L << 31) + 1001;
    long[] offsets = {0, count / 2 - 50, (1L << 31) - 50, count - 100};
    try (DeviceBuffer buffer = comm.device().allocate(INT8, count)) {
      for (long offset : offsets) {
        buffer.view(offset, 100).copyFrom((byte[]) Samples.of(INT8, 100, offset, comm.rank()));
      }
      comm.allReduce(buffer, SUM);
      for (long offset : offsets) {
        Samples.assertSame(
            buffer.view(offset, 100).toByteArray(),
            Samples.reduced(INT8, 100, offset, comm.size(), SUM),
            "the sum at " + offset);
        buffer.view(offset, 100).copyFrom((byte[]) Samples.of(INT8, 100, offset, comm.rank()));
      }
      comm.broadcast(buffer, comm.size() - 1);
      for (long offset : offsets) {
        Samples.assertSame(
            buffer.view(offset, 100).toByteArray(),
            Samples.of(INT8, 100, offset, comm.size() - 1),
            "the broadcast at " + offset);
      }
      assertThat(buffer.view((1L << 31) + 100, 100).toByteArray()).containsOnly(0);
      assertThatThrownBy(buffer::toByteArray)
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContainingAll("2147484649 INT8", "view()");
    }
  }

  private static boolean isReducible(Communicator comm, ElementType type) {
    return !comm.device().backend().equals("rccl") || !type.name().startsWith("FLOAT8");
  }
}
