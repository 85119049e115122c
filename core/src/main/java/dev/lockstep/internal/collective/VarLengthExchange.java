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
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Moves byte strings whose lengths the receivers do not know. A length travels with the first
 * bytes, so a short string takes one call and a long one two.
 */
final class VarLengthExchange {
  private static final int ENVELOPE_BYTES = 1024;
  private static final int INLINE_BYTES = ENVELOPE_BYTES - Integer.BYTES;

  private final TaskDevice device;
  private final CollectiveOps requests;
  private final Function<CollectiveOp, Work> launcher;
  private final int rank;
  private final int size;

  VarLengthExchange(TaskDevice device, CommHandle team, Function<CollectiveOp, Work> launcher) {
    this.device = device;
    this.requests = new CollectiveOps(device, team);
    this.launcher = launcher;
    this.rank = team.rank();
    this.size = team.size();
  }

  /** Off the root, {@code own} is empty. */
  byte[] broadcast(Operation operation, byte[] own, int root) {
    CallSignature signature = CallSignature.of(operation, root);
    return move(own, rank == root, view -> requests.broadcast(view, view, root).as(signature));
  }

  void send(byte[] own, int peer) {
    move(own, true, view -> requests.send(view, peer));
  }

  byte[] receive(int peer) {
    return move(new byte[0], false, view -> requests.receive(view, peer));
  }

  List<byte[]> allGather(Operation operation, byte[] own) {
    long[] counts = new long[size];
    Arrays.fill(counts, ENVELOPE_BYTES);
    List<byte[]> envelopes = gather(operation, seal(own), counts);
    Arrays.setAll(counts, peer -> length(envelopes.get(peer)));
    if (Arrays.stream(counts).allMatch(count -> count <= INLINE_BYTES)) {
      return envelopes.stream().map(VarLengthExchange::open).toList();
    }
    device.session().waiter().confirm(); // After a disagreement, the lengths would be garbage.
    return gather(operation, own, counts);
  }

  private List<byte[]> gather(Operation operation, byte[] own, long[] counts) {
    try (TaskBuffer all = device.buffers().reserve(ElementType.INT8, Arrays.stream(counts).sum())) {
      RankSlices parts = requests.parts(operation.methodName(), all, counts);
      List<DeviceView> views =
          IntStream.range(0, size)
              .mapToObj(peer -> all.view(parts.offsets()[peer], counts[peer]))
              .toList();
      views.get(rank).copyFrom(own);
      Work unused =
          launcher.apply(
              requests.allGather(views.get(rank), parts).as(CallSignature.of(operation)));
      return views.stream().map(DeviceView::toByteArray).toList();
    }
  }

  private byte[] move(byte[] own, boolean sends, Function<TaskView, CollectiveOp> transfer) {
    byte[] envelope = carry(sends ? seal(own) : new byte[ENVELOPE_BYTES], sends, transfer);
    int length = length(envelope);
    if (length <= INLINE_BYTES) {
      return open(envelope);
    }
    device.session().waiter().confirm();
    return carry(sends ? own : new byte[length], sends, transfer);
  }

  private byte[] carry(byte[] bytes, boolean sends, Function<TaskView, CollectiveOp> transfer) {
    try (TaskBuffer buffer =
        sends
            ? device.upload(HeapArray.of(bytes))
            : device.buffers().reserve(ElementType.INT8, bytes.length)) {
      Work work = launcher.apply(transfer.apply(buffer));
      if (sends) {
        work.await();
      } else {
        buffer.copyTo(bytes);
      }
      return bytes;
    }
  }

  private static byte[] seal(byte[] bytes) {
    ByteBuffer envelope = ByteBuffer.allocate(ENVELOPE_BYTES).putInt(bytes.length);
    return (bytes.length <= INLINE_BYTES ? envelope.put(bytes) : envelope).array();
  }

  private static int length(byte[] envelope) {
    return ByteBuffer.wrap(envelope).getInt() & Integer.MAX_VALUE;
  }

  private static byte[] open(byte[] envelope) {
    return Arrays.copyOfRange(envelope, Integer.BYTES, Integer.BYTES + length(envelope));
  }
}
