package dev.lockstep.testing;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * One seeded case of each operation: it draws lengths, a root and whether to work in place, makes
 * the call, and compares with {@link Samples}. Every rank draws the same.
 */
public final class Trial {
  private final Communicator comm;
  private final ElementType type;
  private final long seed;
  private final SplittableRandom random;
  private final int rank;
  private final int size;
  private final int longest;
  private final List<DeviceBuffer> buffers = new ArrayList<>();
  private boolean inPlace;
  private boolean equal;
  private int root;
  private long[] counts;

  /** A rank's part has up to {@code longest} elements. */
  public Trial(Communicator comm, ElementType type, long seed, int longest) {
    this.comm = comm;
    this.type = type;
    this.seed = seed;
    this.random = new SplittableRandom(seed);
    this.rank = comm.rank();
    this.size = comm.size();
    this.longest = longest;
  }

  public void reductions(ReduceOp op) {
    run(() -> allReduce(op), () -> reduce(op), () -> reduceScatter(op));
  }

  public void moves() {
    run(this::broadcast, this::allGather, this::allToAll, this::gather, this::scatter, this::ring);
  }

  private void run(Runnable... operations) {
    for (Runnable operation : operations) {
      inPlace = random.nextBoolean();
      equal = random.nextBoolean();
      root = random.nextInt(size);
      counts = drawCounts(length());
      operation.run();
      buffers.forEach(DeviceBuffer::close);
      buffers.clear();
    }
  }

  private void allReduce(ReduceOp op) {
    DeviceView input = upload(sample(counts[0], rank));
    DeviceView output = inPlace ? input : blank(counts[0]);
    comm.allReduce(input, output, op);
    Samples.assertReduced(output, reduced(counts[0], op), op, size);
    assertUntouched(input);
  }

  private void reduce(ReduceOp op) {
    DeviceView input = upload(sample(counts[0], rank));
    DeviceView output = inPlace ? input : rank == root ? blank(counts[0]) : null;
    comm.reduce(input, output, op, root);
    if (rank == root) {
      Samples.assertReduced(output, reduced(counts[0], op), op, size);
      assertUntouched(input);
    } else {
      assertHolds(input, sample(counts[0], rank), "an input of reduce");
    }
  }

  private void reduceScatter(ReduceOp op) {
    DeviceView input = upload(sample(total(counts), rank));
    DeviceView output = inPlace ? part(input, counts, rank) : blank(counts[rank]);
    Work unused =
        equal
            ? comm.reduceScatter(input, output, op)
            : comm.reduceScatter(input, counts, output, op);
    Samples.assertReduced(
        output,
        Samples.slice(reduced(total(counts), op), offset(counts, rank), counts[rank]),
        op,
        size);
    assertUntouched(input);
  }

  private void broadcast() {
    DeviceView input = upload(sample(counts[0], rank));
    DeviceView output = inPlace ? input : blank(counts[0]);
    comm.broadcast(rank == root ? input : null, output, root);
    assertHolds(output, sample(counts[0], root), "a broadcast");
  }

  private void allGather() {
    DeviceView output = blank(total(counts));
    DeviceView input = inPlace ? part(output, counts, rank) : blank(counts[rank]);
    Samples.write(input, sample(counts[rank], rank));
    Work unused = equal ? comm.allGather(input, output) : comm.allGather(input, output, counts);
    assertGathered(output, "allGather");
  }

  private void gather() {
    DeviceView output = rank == root ? blank(total(counts)) : null;
    DeviceView input = inPlace && rank == root ? part(output, counts, rank) : blank(counts[rank]);
    Samples.write(input, sample(counts[rank], rank));
    Work unused =
        equal
            ? comm.gather(input, output, root)
            : comm.gather(input, output, rank == root ? counts : null, root);
    if (rank == root) {
      assertGathered(output, "gather");
    }
  }

  private void scatter() {
    Object all = sample(total(counts), root);
    DeviceView input = rank == root ? upload(all) : null;
    DeviceView output = inPlace && rank == root ? part(input, counts, rank) : blank(counts[rank]);
    Work unused =
        equal
            ? comm.scatter(input, output, root)
            : comm.scatter(input, rank == root ? counts : null, output, root);
    assertHolds(output, Samples.slice(all, offset(counts, rank), counts[rank]), "scatter");
  }

  private void allToAll() {
    long[][] sent = Stream.generate(() -> drawCounts(counts[0])).limit(size).toArray(long[][]::new);
    long[] received = Arrays.stream(sent).mapToLong(row -> row[rank]).toArray();
    DeviceView shared = blank(Math.max(total(sent[rank]), total(received)));
    DeviceView input = shared.view(0, total(sent[rank]));
    DeviceView output = inPlace ? shared.view(0, total(received)) : blank(total(received));
    Samples.write(input, sample(input.count(), rank));
    Work unused =
        equal ? comm.allToAll(input, output) : comm.allToAll(input, sent[rank], output, received);
    for (int peer = 0; peer < size; peer++) {
      assertHolds(
          part(output, received, peer),
          Samples.slice(sample(total(sent[peer]), peer), offset(sent[peer], rank), received[peer]),
          "allToAll from rank " + peer);
    }
  }

  private void ring() {
    int previous = Math.floorMod(rank - root - 1, size);
    DeviceView input = upload(sample(counts[rank], rank));
    DeviceView output = blank(counts[previous]);
    comm.group(
        () -> {
          comm.receive(output, previous);
          comm.send(input, (rank + root + 1) % size);
        });
    assertHolds(output, sample(counts[previous], previous), "a receive");
  }

  private long length() {
    return random.nextInt(8) == 0 ? 0 : random.nextInt(longest / 2, longest) + 1;
  }

  private long[] drawCounts(long ifEqual) {
    return LongStream.generate(() -> equal ? ifEqual : length()).limit(size).toArray();
  }

  private void assertGathered(DeviceView output, String operation) {
    for (int peer = 0; peer < size; peer++) {
      assertHolds(
          part(output, counts, peer), sample(counts[peer], peer), operation + " from rank " + peer);
    }
  }

  private void assertUntouched(DeviceView input) {
    if (!inPlace) {
      assertHolds(input, sample(input.count(), rank), "an input");
    }
  }

  private void assertHolds(DeviceView view, Object expected, String what) {
    Samples.assertSame(Samples.download(view), expected, what + " of " + view + ", seed " + seed);
  }

  private Object sample(long count, int owner) {
    return Samples.of(type, (int) count, seed, owner);
  }

  private Object reduced(long count, ReduceOp op) {
    return Samples.reduced(type, (int) count, seed, size, op);
  }

  private DeviceView upload(Object values) {
    buffers.add(Samples.upload(comm.device(), type, values));
    return buffers.get(buffers.size() - 1);
  }

  private DeviceView blank(long count) {
    buffers.add(comm.device().allocate(type, count));
    return buffers.get(buffers.size() - 1);
  }

  private static DeviceView part(DeviceView whole, long[] counts, int index) {
    return whole.view(offset(counts, index), counts[index]);
  }

  private static long offset(long[] counts, int index) {
    return Arrays.stream(counts, 0, index).sum();
  }

  private static long total(long[] counts) {
    return offset(counts, counts.length);
  }
}
