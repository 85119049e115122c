package dev.lockstep.internal.cuda;

import static dev.lockstep.ElementType.BFLOAT16;
import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static dev.lockstep.ElementType.FLOAT8_E5M2;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ElementType.UINT32;
import static dev.lockstep.ElementType.UINT64;
import static dev.lockstep.ElementType.UINT8;
import static dev.lockstep.ReduceOp.AVERAGE;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static dev.lockstep.ReduceOp.PRODUCT;
import static dev.lockstep.ReduceOp.SUM;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.cpu.Reductions;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.gpu.api.NcclConfig;
import dev.lockstep.internal.util.OffHeap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A fake NCCL. As with the real one, a blocking call waits until it is complete or aborted, and in
 * non-blocking mode a launch or a handle arrives only after the call has returned. An abort
 * completes every rank's pending work without a result.
 */
public final class FakeNccl implements NcclApi {
  private static final List<ElementType> TYPES =
      List.of(
          INT8,
          UINT8,
          INT32,
          UINT32,
          INT64,
          UINT64,
          FLOAT16,
          FLOAT32,
          FLOAT64,
          BFLOAT16,
          FLOAT8_E4M3,
          FLOAT8_E5M2);
  private static final List<ReduceOp> OPS = List.of(SUM, PRODUCT, MAX, MIN, AVERAGE);

  private static final int INTERNAL_ERROR = 3;

  public volatile int version = 22809;

  /** What every communicator reports from now on. */
  volatile int asyncError = SUCCESS;

  /** Whether launches stay in progress, as when a peer has not yet connected. */
  public volatile boolean stalled;

  /** Of each communicator and split that was made. */
  public final List<NcclConfig> configs = new CopyOnWriteArrayList<>();

  private final FakeHost host;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Object, FakeWorld> worlds = new ConcurrentHashMap<>();
  private final Map<Long, Comm> comms = new ConcurrentHashMap<>();
  private final ThreadLocal<Set<Comm>> group = new ThreadLocal<>();

  /** The communicators that this thread's open group has aborted. */
  private final ThreadLocal<List<Long>> aborts = ThreadLocal.withInitial(ArrayList::new);

  private record Launch(Comm comm, List<Runnable> work) implements Runnable {
    @Override
    public void run() {
      work.forEach(Runnable::run);
    }
  }

  private static final class Comm {
    final FakeWorld world;
    final int rank;
    final boolean blocking;
    volatile boolean aborted;
    volatile boolean hasThreadInside;
    final List<Runnable> sends = new ArrayList<>();
    final List<Runnable> others = new ArrayList<>();
    final List<Long> windows = new CopyOnWriteArrayList<>();
    int splits;
    volatile long launchingOn;

    /** What is in progress. A poll tries to finish it. */
    volatile BooleanSupplier pending = () -> true;

    Comm(FakeWorld world, int rank, boolean blocking) {
      this.blocking = blocking;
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
  public int ncclCommInitRankConfig(long[] out, int size, byte[] id, int rank, NcclConfig config) {
    FakeWorld world =
        worlds.computeIfAbsent(ByteBuffer.wrap(id).getLong(), key -> new FakeWorld(size));
    host.require(host.cuda.current() >= 0, "an init without a current context");
    host.require(world.gpus.add(host.cuda.current()), "two ranks on one GPU");
    out[0] = open(world, rank, config);
    comms.get(out[0]).pending = () -> world.gpus.size() == size;
    group.get().add(comms.get(out[0]));
    return SUCCESS;
  }

  @Override
  public int ncclCommSplit(long handle, int color, int key, long result, NcclConfig config) {
    Comm parent = comm(handle);
    int turn = parent.splits++;
    Map<Integer, Integer> colors =
        parent.world.colors.computeIfAbsent(turn, none -> new ConcurrentHashMap<>());
    colors.put(parent.rank, color);
    parent.pending =
        () -> {
          boolean all = colors.size() == parent.world.size();
          if (all && color != NO_COLOR) {
            int size = Collections.frequency(colors.values(), color);
            write(
                result,
                open(
                    worlds.computeIfAbsent(
                        List.of(parent.world, turn, color), none -> new FakeWorld(size)),
                    key,
                    config));
          }
          return all;
        };
    return finishIfBlocking(parent);
  }

  @Override
  public int ncclCommGetAsyncError(long[] out, long handle) {
    Comm comm = comm(handle);
    boolean done = comm.pending.getAsBoolean();
    if (done) {
      comm.pending = () -> true;
    }
    return FakeCuda.give(out, asyncError == SUCCESS && !done ? IN_PROGRESS : asyncError);
  }

  @Override
  public int ncclCommAbort(long handle) {
    Comm comm = comm(handle);
    comm.aborted = true;
    comm.world.abort();
    if (group.get() == null) {
      free(handle);
    } else {
      aborts.get().add(handle);
    }
    return SUCCESS;
  }

  @Override
  public int ncclGroupStart() {
    host.require(group.get() == null, "a group that was left open");
    group.set(new LinkedHashSet<>());
    return SUCCESS;
  }

  @Override
  public int ncclGroupEnd() {
    Set<Comm> used = group.get();
    group.remove();
    aborts.get().forEach(this::free);
    aborts.remove();
    int result = SUCCESS;
    for (Comm comm : used) {
      List<Runnable> work = Stream.concat(comm.sends.stream(), comm.others.stream()).toList();
      comm.sends.clear();
      comm.others.clear();
      if (!work.isEmpty()) {
        comm.pending = () -> !stalled && reachStream(comm, work);
      }
      result = comm.blocking ? finishIfBlocking(comm) : IN_PROGRESS;
    }
    return result;
  }

  @Override
  public int ncclAllReduce(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return reduce(comm, stream, input, output, 0, count, type, op);
  }

  @Override
  public int ncclReduce(
      long input, long output, long count, int type, int op, int root, long comm, long stream) {
    return reduce(comm, stream, input, comm(comm).rank == root ? output : 0, 0, count, type, op);
  }

  @Override
  public int ncclReduceScatter(
      long input, long output, long count, int type, int op, long comm, long stream) {
    return reduce(comm, stream, input, output, comm(comm).rank * count, count, type, op);
  }

  @Override
  public int ncclBroadcast(
      long input, long output, long count, int type, int root, long handle, long stream) {
    Comm comm = join(handle, stream);
    long bytes = count * TYPES.get(type).bytes();
    comm.others.add(
        () ->
            comm.world.meet(
                comm.rank,
                input,
                output,
                bytes,
                (inputs, result) -> OffHeap.copy(result, inputs[root], bytes)));
    return SUCCESS;
  }

  @Override
  public int ncclAllGather(
      long input, long output, long count, int type, long handle, long stream) {
    Comm comm = join(handle, stream);
    long bytes = count * TYPES.get(type).bytes();
    comm.others.add(
        () ->
            comm.world.meet(
                comm.rank,
                input,
                output,
                bytes * comm.world.size(),
                (inputs, result) ->
                    IntStream.range(0, inputs.length)
                        .forEach(
                            rank -> OffHeap.copy(result + rank * bytes, inputs[rank], bytes))));
    return SUCCESS;
  }

  @Override
  public int ncclAlltoAll(long input, long output, long count, int type, long comm, long stream) {
    needAllToAll();
    exchange(input, output, count, type, comm, stream);
    return SUCCESS;
  }

  @Override
  public int ncclGather(
      long input, long output, long count, int type, int root, long comm, long stream) {
    needAllToAll();
    exchange(0, comm(comm).rank == root ? output : 0, count, type, comm, stream);
    return ncclSend(input, count, type, root, comm, stream);
  }

  @Override
  public int ncclScatter(
      long input, long output, long count, int type, int root, long comm, long stream) {
    needAllToAll();
    exchange(comm(comm).rank == root ? input : 0, 0, count, type, comm, stream);
    return ncclRecv(output, count, type, root, comm, stream);
  }

  @Override
  public int ncclSend(long input, long count, int type, int peer, long handle, long stream) {
    Comm comm = join(handle, stream);
    comm.sends.add(
        () -> comm.world.send(comm.rank, peer, input, (int) count * TYPES.get(type).bytes()));
    return SUCCESS;
  }

  @Override
  public int ncclRecv(long output, long count, int type, int peer, long handle, long stream) {
    Comm comm = join(handle, stream);
    comm.others.add(
        () -> comm.world.receive(peer, comm.rank, output, (int) count * TYPES.get(type).bytes()));
    return SUCCESS;
  }

  @Override
  public int ncclMemAlloc(long[] out, long bytes) {
    return FakeCuda.give(out, host.cuda.allocate("symmetric memory", bytes));
  }

  @Override
  public int ncclMemFree(long address) {
    return host.cuda.free("symmetric memory", address);
  }

  @Override
  public int ncclCommWindowRegister(long handle, long address, long bytes, long result) {
    host.use("symmetric memory", address);
    Comm comm = comm(handle);
    comm.pending =
        () -> {
          comm.windows.add(0, host.open("window"));
          write(result, comm.windows.get(0));
          return true;
        };
    return finishIfBlocking(comm);
  }

  @Override
  public int ncclCommWindowDeregister(long handle, long window) {
    comm(handle).windows.remove(window);
    return host.close("window", window);
  }

  private int reduce(
      long handle,
      long stream,
      long input,
      long output,
      long first,
      long count,
      int typeCode,
      int opCode) {
    Comm comm = join(handle, stream);
    ElementType type = TYPES.get(typeCode);
    ReduceOp op = OPS.get(opCode);
    host.require(
        op != AVERAGE || comm.world.size() > 1, "a lone rank's average, which NCCL gets wrong");
    int bytes = Math.toIntExact(count * type.bytes());
    comm.others.add(
        () ->
            comm.world.meet(
                comm.rank,
                input,
                output,
                bytes,
                (inputs, result) -> {
                  Reductions reductions = new Reductions();
                  long next = OffHeap.allocate(bytes);
                  for (int rank = 0; rank < inputs.length; rank++) {
                    reductions.load(
                        rank == 0 ? result : next,
                        inputs[rank] + first * type.bytes(),
                        bytes,
                        type,
                        op,
                        inputs.length);
                    reductions.combine(result, next, rank == 0 ? 0 : bytes, type, op);
                  }
                  reductions.finish(result, bytes, type, op, inputs.length);
                  reductions.unifyNans(result, bytes, type);
                  OffHeap.free(next);
                }));
    return SUCCESS;
  }

  private int finishIfBlocking(Comm comm) {
    if (!comm.blocking) {
      return SUCCESS;
    }
    comm.hasThreadInside = true;
    boolean done = comm.pending.getAsBoolean();
    for (; !done && !comm.aborted; done = comm.pending.getAsBoolean()) {
      LockSupport.parkNanos(100_000);
    }
    comm.pending = () -> true;
    comm.hasThreadInside = false;
    return done ? SUCCESS : INTERNAL_ERROR;
  }

  private void free(long handle) {
    Comm comm = comms.remove(handle);
    host.require(!comm.hasThreadInside, "a communicator freed under a thread");
    host.require(
        !host.cuda.hasCaptured(work -> work instanceof Launch launch && launch.comm == comm),
        "an abort that would wait for a graph");
    comm.windows.forEach(window -> host.close("window", window));
    host.close("communicator", handle);
  }

  /**
   * Exchanges {@code count} bytes with each peer, at the peer's part of each address that is not 0.
   */
  private void exchange(long input, long output, long count, int type, long handle, long stream) {
    for (int peer = 0; peer < comm(handle).world.size(); peer++) {
      if (input != 0) {
        ncclSend(input + peer * count, count, type, peer, handle, stream);
      }
      if (output != 0) {
        ncclRecv(output + peer * count, count, type, peer, handle, stream);
      }
    }
  }

  private void needAllToAll() {
    host.require(version >= 22803, "a function that this NCCL lacks");
  }

  private boolean reachStream(Comm comm, List<Runnable> work) {
    long stream = comm.launchingOn;
    comm.launchingOn = 0;
    host.cuda.enqueue(stream, new Launch(comm, work));
    return true;
  }

  private Comm join(long handle, long stream) {
    Comm comm = comm(handle);
    host.require(
        !group.get().add(comm) || comm.launchingOn == 0, "a call while the last is in progress");
    comm.launchingOn = stream;
    return comm;
  }

  private Comm comm(long handle) {
    host.use("communicator", handle);
    return comms.get(handle);
  }

  private long open(FakeWorld world, int rank, NcclConfig config) {
    configs.add(config);
    long handle = host.open("communicator");
    comms.put(handle, new Comm(world, rank, config.number(ConfigField.BLOCKING) != 0));
    return handle;
  }

  private static void write(long address, long value) {
    OffHeap.fromArray(address, new long[] {value}, 0, Long.BYTES);
  }
}
