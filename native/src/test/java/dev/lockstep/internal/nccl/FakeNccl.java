package dev.lockstep.internal.nccl;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static dev.lockstep.ReduceOp.PRODUCT;
import static dev.lockstep.ReduceOp.SUM;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.OffHeap;
import dev.lockstep.internal.cpu.Reductions;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

/**
 * NCCL in non-blocking mode, with its traps: a launch reaches the stream only after the call has
 * returned, and an abort completes every rank's pending work without a result.
 */
final class FakeNccl implements NcclApi {
  private static final Map<Integer, ElementType> TYPES =
      Map.of(0, INT8, 2, INT32, 4, INT64, 7, FLOAT32, 8, FLOAT64);
  private static final List<ReduceOp> OPS = List.of(SUM, PRODUCT, MAX, MIN);

  volatile int version = 22809;

  /** What every communicator reports from now on. */
  volatile int asyncError = SUCCESS;

  /** Whether launches stay in progress, as when a peer has not yet connected. */
  volatile boolean stalled;

  private final FakeHost host;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, World> worlds = new ConcurrentHashMap<>();
  private final Map<Long, Comm> comms = new ConcurrentHashMap<>();

  private static final class World {
    final Phaser steps;
    final long[] inputs;
    final Map<Integer, Integer> rankOfGpu = new ConcurrentHashMap<>();

    World(int size) {
      steps = new Phaser(size);
      inputs = new long[size];
    }
  }

  private static final class Comm {
    final World world;
    final int rank;
    volatile long launchingOn;
    volatile Runnable launch;

    Comm(World world, int rank) {
      this.world = world;
      this.rank = rank;
    }
  }

  FakeNccl(FakeHost host) {
    this.host = host;
  }

  boolean isLaunchingOn(long stream) {
    return comms.values().stream().anyMatch(comm -> comm.launchingOn == stream);
  }

  @Override
  public String describe(int result) {
    return "NCCL's own words";
  }

  @Override
  public int ncclGetVersion(long[] out) {
    return FakeCuda.give(out, version);
  }

  @Override
  public int ncclGetUniqueId(byte[] out) {
    ByteBuffer.wrap(out).putLong(ids.incrementAndGet());
    return SUCCESS;
  }

  @Override
  public int ncclCommInitRankConfig(long[] out, int size, byte[] id, int rank, int configVersion) {
    World world = worlds.computeIfAbsent(ByteBuffer.wrap(id).getLong(), key -> new World(size));
    host.require(host.cuda.current() >= 0, "an init without a current context");
    host.require(world.rankOfGpu.put(host.cuda.current(), rank) == null, "two ranks on one GPU");
    out[0] = host.open("communicator");
    comms.put(out[0], new Comm(world, rank));
    return IN_PROGRESS;
  }

  @Override
  public int ncclCommGetAsyncError(long[] out, long handle) {
    host.use("communicator", handle);
    Comm comm = comms.get(handle);
    if (comm.launchingOn != 0 && !stalled) {
      long stream = comm.launchingOn;
      comm.launchingOn = 0;
      host.cuda.enqueue(stream, comm.launch);
    }
    boolean busy = comm.launchingOn != 0 || comm.world.rankOfGpu.size() < comm.world.inputs.length;
    return FakeCuda.give(out, asyncError == SUCCESS && busy ? IN_PROGRESS : asyncError);
  }

  @Override
  public int ncclCommAbort(long handle) {
    comms.remove(handle).world.steps.forceTermination();
    return host.close("communicator", handle);
  }

  @Override
  public int ncclAllReduce(
      long input, long output, long count, int type, int op, long comm, long stream) {
    int bytes = Math.toIntExact(count * TYPES.get(type).bytes());
    return launch(
        comm,
        stream,
        input,
        output,
        bytes,
        (inputs, result) -> {
          OffHeap.copy(result, inputs[0], bytes);
          for (int rank = 1; rank < inputs.length; rank++) {
            new Reductions().combine(result, inputs[rank], bytes, TYPES.get(type), OPS.get(op));
          }
          new Reductions().unifyNans(result, bytes, TYPES.get(type));
        });
  }

  @Override
  public int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream) {
    long bytes = count * TYPES.get(type).bytes();
    return launch(
        comm,
        stream,
        input,
        output,
        bytes,
        (inputs, result) -> OffHeap.copy(result, inputs[root], bytes));
  }

  private int launch(
      long handle,
      long stream,
      long input,
      long output,
      long bytes,
      BiConsumer<long[], Long> compute) {
    host.use("communicator", handle);
    Comm comm = comms.get(handle);
    World world = comm.world;
    host.require(comm.launchingOn == 0, "a call while the last is in progress");
    comm.launch =
        () -> {
          long result = OffHeap.allocate(bytes);
          world.inputs[comm.rank] = input;
          if (world.steps.arriveAndAwaitAdvance() >= 0) {
            compute.accept(world.inputs, result);
          }
          if (world.steps.arriveAndAwaitAdvance() >= 0) {
            OffHeap.copy(output, result, bytes);
          }
          OffHeap.free(result);
        };
    comm.launchingOn = stream;
    return IN_PROGRESS;
  }
}
