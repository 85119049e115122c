package dev.lockstep.internal.collective;

import static dev.lockstep.internal.callcheck.CallSignature.NO_ROOT;
import static java.util.Objects.requireNonNull;

import dev.lockstep.Combiner;
import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Graph;
import dev.lockstep.GroupedCalls;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.HeapArray;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallSignature;
import dev.lockstep.internal.callcheck.NumberedCall;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.launch.CollectiveLauncher;
import dev.lockstep.internal.launch.CollectiveOp;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.task.RankContext;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Communicator} of one task, over one {@link CommHandle}. After {@link #onStream}, it
 * also has a stream that its calls wait for.
 */
public final class TaskCommunicator implements Communicator {
  private final TaskDevice device;
  private final RankContext context;
  private final CollectiveLauncher launcher;
  private final CommHandle handle;
  private final @Nullable TrackedStream after;
  private final CollectiveOps ops;
  private final VarLengthExchange exchange;
  private final ObjectCollectives objects;

  public TaskCommunicator(
      TaskDevice device,
      CollectiveLauncher launcher,
      CommHandle handle,
      @Nullable TrackedStream after) {
    this.device = device;
    this.context = device.context();
    this.launcher = launcher;
    this.handle = handle;
    this.after = after;
    this.ops = new CollectiveOps(device, handle);
    this.exchange =
        new VarLengthExchange(device, handle, collective -> launcher.submit(collective, after));
    this.objects = new ObjectCollectives(context.spec(), handle, exchange);
  }

  @Override
  public int rank() {
    context.checkActive();
    return handle.rank();
  }

  @Override
  public int size() {
    context.checkActive();
    return handle.size();
  }

  @Override
  public Device device() {
    context.checkActive();
    return device;
  }

  @Override
  public Work allReduce(DeviceView input, DeviceView output, ReduceOp op) {
    return submit(ops.allReduce(input, output, op));
  }

  @Override
  public void allReduce(double[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(float[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(long[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(int[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public void allReduce(byte[] data, ReduceOp op) {
    reduceHeap(HeapArray.of(data), op);
  }

  @Override
  public Work allReduceFused(List<? extends DeviceView> data, ReduceOp op) {
    return submit(ops.allReduceFused(data, op));
  }

  @Override
  public Work broadcast(@Nullable DeviceView input, DeviceView output, int root) {
    return submit(ops.broadcast(input, output, root));
  }

  @Override
  public void broadcast(double[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(float[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(long[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(int[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public void broadcast(byte[] data, int root) {
    broadcastHeap(HeapArray.of(data), root);
  }

  @Override
  public Work reduce(DeviceView input, @Nullable DeviceView output, ReduceOp op, int root) {
    return submit(ops.reduce(input, output, op, root));
  }

  @Override
  public Work allGather(DeviceView input, DeviceView output) {
    return submit(ops.allGather(input, ops.equalSlices("The output of allGather", output)));
  }

  @Override
  public Work allGather(DeviceView input, DeviceView output, long[] counts) {
    return submit(ops.allGather(input, ops.slices("The output of allGather", output, counts)));
  }

  @Override
  public Work reduceScatter(DeviceView input, DeviceView output, ReduceOp op) {
    return submit(
        ops.reduceScatter(ops.equalSlices("The input of reduceScatter", input), output, op));
  }

  @Override
  public Work reduceScatter(DeviceView input, long[] counts, DeviceView output, ReduceOp op) {
    return submit(
        ops.reduceScatter(ops.slices("The input of reduceScatter", input, counts), output, op));
  }

  @Override
  public Work allToAll(DeviceView input, DeviceView output) {
    return submit(
        ops.allToAll(
            ops.equalSlices("The input of allToAll", input),
            ops.equalSlices("The output of allToAll", output),
            true));
  }

  @Override
  public Work allToAll(
      DeviceView input, long[] sendCounts, DeviceView output, long[] receiveCounts) {
    return submit(
        ops.allToAll(
            ops.slices("The input of allToAll", input, sendCounts),
            ops.slices("The output of allToAll", output, receiveCounts),
            false));
  }

  @Override
  public Work gather(DeviceView input, @Nullable DeviceView output, int root) {
    RankSlices slices = ops.isRoot(root) ? ops.equalSlices("The output of gather", output) : null;
    return submit(ops.gather(input, slices, root));
  }

  @Override
  public Work gather(
      DeviceView input, @Nullable DeviceView output, long @Nullable [] counts, int root) {
    RankSlices slices =
        ops.isRoot(root) ? ops.slices("The output of gather", output, counts) : null;
    return submit(ops.gather(input, slices, root));
  }

  @Override
  public Work scatter(@Nullable DeviceView input, DeviceView output, int root) {
    RankSlices slices = ops.isRoot(root) ? ops.equalSlices("The input of scatter", input) : null;
    return submit(ops.scatter(slices, output, root));
  }

  @Override
  public Work scatter(
      @Nullable DeviceView input, long @Nullable [] counts, DeviceView output, int root) {
    RankSlices slices = ops.isRoot(root) ? ops.slices("The input of scatter", input, counts) : null;
    return submit(ops.scatter(slices, output, root));
  }

  @Override
  public Work send(DeviceView data, int peer) {
    return submit(ops.send(data, peer));
  }

  @Override
  public Work receive(DeviceView data, int peer) {
    return submit(ops.receive(data, peer));
  }

  @Override
  public Work group(GroupedCalls calls) {
    return launcher.group(calls);
  }

  @Override
  public Graph capture(GroupedCalls calls) {
    return launcher.graphs().capture(calls);
  }

  @Override
  public void barrier() {
    launcher.checkMayWait("barrier");
    try (TaskBuffer token = device.allocator().reserve(ElementType.INT8, 1)) {
      submit(
              ops.allReduce(token, token, ReduceOp.MAX)
                  .withSignature(CallSignature.of(Operation.BARRIER)))
          .await();
    }
  }

  /**
   * Waits until every rank's function has returned. A rank may work alone for hours, so this has no
   * deadline, and uses only the control channel.
   */
  public void awaitPeersReturn() {
    Call call = Call.collective(handle.rankSet(), CallSignature.of(Operation.RETURN));
    NumberedCall unused = launcher.runExclusively("return", () -> context.callLog().record(call));
    context.waiter().awaitMatchedWithoutLimit();
  }

  @Override
  public @Nullable Communicator split(int color, int key, Map<String, String> options) {
    return launcher
        .runExclusively(
            "split", () -> new Splitter(device, handle).split(color, key, options, exchange))
        .map(part -> new TaskCommunicator(device, launcher, part, after))
        .orElse(null);
  }

  @Override
  public Communicator onStream(DeviceStream stream) {
    return new TaskCommunicator(device, launcher, handle, device.streams().tracked(stream));
  }

  @Override
  public DeviceBuffer allocateWindow(ElementType type, long count) {
    return launcher.runExclusively("allocateWindow", () -> device.zeroed(newWindow(type, count)));
  }

  @Override
  @SuppressWarnings({"unchecked", "NullAway"}) // The root's T, which may be null.
  public <T extends @Nullable Object> T broadcastObject(@Nullable T value, int root) {
    ops.checkRank("root", root);
    return (T) launcher.runExclusively("broadcastObject", () -> objects.broadcast(value, root));
  }

  @Override
  @SuppressWarnings("unchecked") // Every rank passed a T.
  public <T extends @Nullable Object> List<T> allGatherObjects(T value) {
    return (List<T>) launcher.runExclusively("allGatherObjects", () -> objects.allGather(value));
  }

  @Override
  @SuppressWarnings({"unchecked", "NullAway"}) // Every rank passed a T, which may be null.
  public <T extends @Nullable Object> T allReduceObjects(T value, Combiner<T> combiner) {
    requireNonNull(combiner, "The combiner is null.");
    return (T)
        launcher.runExclusively(
            "allReduceObjects", () -> objects.allReduce(value, (Combiner<Object>) combiner));
  }

  @Override
  public <T> List<List<T>> batches(Iterator<T> rows, int maxBatchSize) {
    if (maxBatchSize < 1) {
      throw new IllegalArgumentException(
          "The batch size is %d, but must be at least 1.".formatted(maxBatchSize));
    }
    launcher.checkMayWait("batches");
    List<T> all = new ArrayList<>();
    requireNonNull(rows, "The rows are null.").forEachRemaining(all::add);
    try (TaskBuffer steps =
        device.upload(HeapArray.of(new int[] {Batches.needed(all.size(), maxBatchSize)}))) {
      submit(
          ops.allReduce(steps, steps, ReduceOp.MAX)
              .withSignature(CallSignature.of(Operation.BATCHES)));
      int agreed = steps.toIntArray()[0];
      context.waiter().awaitMatched(); // After a disagreement, the number would be garbage.
      return Batches.cut(all, agreed);
    }
  }

  @Override
  public int attempt() {
    context.checkActive();
    return context.spec().driverClient().attempt();
  }

  @Override
  public void saveCheckpoint(Object state) {
    launcher.checkMayWait("saveCheckpoint");
    byte[] bytes = objects.encodeCheckpoint(requireNonNull(state, "The checkpoint is null."));
    context.waiter().awaitMatched();
    context.waiter().drain();
    context.cachedComm().check();
    context
        .failures()
        .failOnError(
            () ->
                context
                    .spec()
                    .driverClient()
                    .save(bytes, context.policy().start("the checkpoint to be saved")));
  }

  @Override
  public <T> Optional<T> checkpoint(Class<T> type) {
    context.checkActive();
    try {
      return context
          .spec()
          .driverClient()
          .checkpoint(context.policy().start("the checkpoint to be read"))
          .map(context.spec().codec()::decode)
          .map(type::cast);
    } catch (BackendException e) {
      throw context.spec().explain(e);
    }
  }

  private Work submit(CollectiveOp collective) {
    return launcher.submit(collective, after);
  }

  private TaskBuffer newWindow(ElementType type, long count) {
    TaskBuffer window = device.allocator().reserveSymmetric(type, count);
    device.windows().add(handle, window);
    Call call =
        Call.collective(
            handle.rankSet(),
            new CallSignature(Operation.ALLOCATE_WINDOW, count, type, null, NO_ROOT));
    Object what = context.lockAndGet(() -> context.callLog().record(call));
    context.waiter().awaitMatched();
    if (count > 0) {
      context
          .waiter()
          .lockWhenIdleAndRun(
              () ->
                  context
                      .deviceContext()
                      .onFree(
                          window.start(),
                          handle
                              .backendComm()
                              .register(window.start(), window.bytes(), context.policy(), what)));
    }
    return window;
  }

  private void reduceHeap(HeapArray data, ReduceOp op) {
    launcher.checkMayWait("allReduce of an array");
    ops.checkReducible(data.type(), op);
    try (TaskBuffer buffer = device.upload(data)) {
      allReduce(buffer, op);
      buffer.read(data);
    }
  }

  private void broadcastHeap(HeapArray data, int root) {
    launcher.checkMayWait("broadcast of an array");
    boolean isRoot = ops.isRoot(root);
    try (TaskBuffer buffer =
        isRoot ? device.upload(data) : device.allocator().reserve(data.type(), data.length())) {
      Work work = broadcast(buffer, root);
      if (isRoot) {
        work.await();
      } else {
        buffer.read(data);
      }
    }
  }
}
