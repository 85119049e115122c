package dev.lockstep.internal.collective;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.HeapArray;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.CallSignature;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.launch.CollectiveOp;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Collectives and transfers of byte strings whose lengths the receivers do not know. A header of
 * fixed size has the length, and the bytes too if they fit. So a short string takes one call and a
 * long one two.
 */
final class VarLengthExchange {
  private static final int HEADER_BYTES = 1024;
  private static final int INLINE_BYTES = HEADER_BYTES - Integer.BYTES;

  private final TaskDevice device;
  private final CollectiveOps ops;
  private final Function<CollectiveOp, Work> launcher;
  private final int rank;
  private final int size;

  VarLengthExchange(TaskDevice device, CommHandle handle, Function<CollectiveOp, Work> launcher) {
    this.device = device;
    this.ops = new CollectiveOps(device, handle);
    this.launcher = launcher;
    this.rank = handle.rank();
    this.size = handle.size();
  }

  /** Returns the root's bytes. On the other ranks, {@code own} is empty. */
  byte[] broadcast(Operation operation, byte[] own, int root) {
    CallSignature signature = CallSignature.of(operation, root);
    return move(
        own, rank == root, view -> ops.broadcast(view, view, root).withSignature(signature));
  }

  void send(byte[] own, int peer) {
    move(own, true, view -> ops.send(view, peer));
  }

  byte[] receive(int peer) {
    return move(new byte[0], false, view -> ops.receive(view, peer));
  }

  List<byte[]> allGather(Operation operation, byte[] own) {
    long[] counts = new long[size];
    Arrays.fill(counts, HEADER_BYTES);
    List<byte[]> headers = gather(operation, headerOf(own), counts);
    Arrays.setAll(counts, peer -> length(headers.get(peer)));
    if (Arrays.stream(counts).allMatch(count -> count <= INLINE_BYTES)) {
      return headers.stream().map(VarLengthExchange::inlineBytes).toList();
    }
    device.context().waiter().awaitMatched(); // After a disagreement, the lengths would be garbage.
    return gather(operation, own, counts);
  }

  private List<byte[]> gather(Operation operation, byte[] own, long[] counts) {
    try (TaskBuffer all =
        device.allocator().reserve(ElementType.INT8, Arrays.stream(counts).sum())) {
      RankSlices slices = ops.slices(operation.methodName(), all, counts);
      List<DeviceView> views =
          IntStream.range(0, size)
              .mapToObj(peer -> all.view(slices.offsets()[peer], counts[peer]))
              .toList();
      views.get(rank).copyFrom(own);
      Work unused =
          launcher.apply(
              ops.allGather(views.get(rank), slices).withSignature(CallSignature.of(operation)));
      return views.stream().map(DeviceView::toByteArray).toList();
    }
  }

  private byte[] move(byte[] own, boolean sends, Function<TaskView, CollectiveOp> transfer) {
    byte[] header = moveFixed(sends ? headerOf(own) : new byte[HEADER_BYTES], sends, transfer);
    int length = length(header);
    if (length <= INLINE_BYTES) {
      return inlineBytes(header);
    }
    device.context().waiter().awaitMatched();
    return moveFixed(sends ? own : new byte[length], sends, transfer);
  }

  private byte[] moveFixed(byte[] bytes, boolean sends, Function<TaskView, CollectiveOp> transfer) {
    try (TaskBuffer buffer =
        sends
            ? device.upload(HeapArray.of(bytes))
            : device.allocator().reserve(ElementType.INT8, bytes.length)) {
      Work work = launcher.apply(transfer.apply(buffer));
      if (sends) {
        work.await();
      } else {
        buffer.copyTo(bytes);
      }
      return bytes;
    }
  }

  private static byte[] headerOf(byte[] bytes) {
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).putInt(bytes.length);
    return (bytes.length <= INLINE_BYTES ? header.put(bytes) : header).array();
  }

  private static int length(byte[] header) {
    return ByteBuffer.wrap(header).getInt() & Integer.MAX_VALUE;
  }

  private static byte[] inlineBytes(byte[] header) {
    return Arrays.copyOfRange(header, Integer.BYTES, Integer.BYTES + length(header));
  }
}
