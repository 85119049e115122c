package dev.lockstep.internal.collective;

import static dev.lockstep.internal.callcheck.CallSignature.NO_ROOT;
import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallSignature;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.comm.PeerInfo;
import dev.lockstep.internal.launch.CollectiveOp;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The factory of one communicator's {@link CollectiveOp}s: it checks a call's arguments, and
 * expresses it in {@link CollectivePrimitives}. A backend must never see a bad argument, since NCCL
 * would give up the communicator over it.
 */
final class CollectiveOps {
  private final TaskDevice device;
  private final CommHandle handle;
  private final int rank;
  private final int size;

  CollectiveOps(TaskDevice device, CommHandle handle) {
    this.device = device;
    this.handle = handle;
    this.rank = handle.rank();
    this.size = handle.size();
  }

  CollectiveOp allReduce(DeviceView input, DeviceView output, ReduceOp op) {
    TaskView from = device.own(input);
    TaskView to = matchingOutput("allReduce", from, output);
    checkReducible(from.type(), op);
    return build(
        withPlaces(call(Operation.ALL_REDUCE, from.count(), from.type(), op, NO_ROOT), from, to),
        from,
        to,
        primitives -> {
          if (from.count() > 0) {
            primitives.allReduce(from.start(), to.start(), from.count(), from.type(), op);
          }
        });
  }

  CollectiveOp allReduceFused(List<? extends DeviceView> data, ReduceOp op) {
    List<TaskView> views =
        requireNonNull(data, "The list is null.").stream().map(device::own).toList();
    checkPresent(op);
    views.forEach(view -> checkReducible(view.type(), op));
    return Fusion.fuse(device, handle, views, op);
  }

  CollectiveOp broadcast(@Nullable DeviceView input, DeviceView output, int root) {
    boolean isRoot = isRoot(root);
    TaskView to = device.own(output);
    TaskView from = isRoot ? device.own(input) : to;
    matchingOutput("broadcast", from, to);
    return build(
        withPlaces(call(Operation.BROADCAST, to.count(), to.type(), null, root), to),
        from,
        to,
        primitives -> {
          if (to.count() > 0) {
            primitives.broadcast(from.start(), to.start(), to.bytes(), root);
          }
        });
  }

  CollectiveOp reduce(DeviceView input, @Nullable DeviceView output, ReduceOp op, int root) {
    boolean isRoot = isRoot(root);
    TaskView from = device.own(input);
    TaskView to = isRoot ? matchingOutput("reduce", from, output) : null;
    checkReducible(from.type(), op);
    return build(
        withPlaces(call(Operation.REDUCE, from.count(), from.type(), op, root), from),
        from,
        to,
        primitives -> {
          if (from.count() > 0) {
            primitives.reduce(
                from.start(), to == null ? 0 : to.start(), from.count(), from.type(), op, root);
          }
        });
  }

  CollectiveOp allGather(DeviceView input, RankSlices to) {
    TaskView from = device.own(input);
    to.checkOwn("allGather", from, rank);
    Call call = Call.collective(handle.rankSet(), to.signature(Operation.ALL_GATHER, null));
    if (to.areEqual()) {
      return build(
          withPlaces(call, to.placeOf(from), to.whole()),
          from,
          to.whole(),
          primitives -> {
            if (from.count() > 0) {
              primitives.allGather(from.start(), to.start(0), from.bytes());
            }
          });
    }
    return build(
            call,
            from,
            to.whole(),
            primitives -> {
              for (int peer = 0; peer < size; peer++) {
                send(primitives, from.start(), from.bytes(), peer);
              }
              to.receive(primitives);
            })
        .asPairwise();
  }

  CollectiveOp reduceScatter(RankSlices from, DeviceView output, ReduceOp op) {
    TaskView to = device.own(output);
    from.checkOwn("reduceScatter", to, rank);
    checkReducible(to.type(), op);
    Call call = Call.collective(handle.rankSet(), from.signature(Operation.REDUCE_SCATTER, op));
    return build(
        from.areEqual()
            ? withPlaces(call, from.whole(), from.placeOf(to))
            : withPlaces(call, from.whole()),
        from.whole(),
        to,
        primitives -> {
          if (from.areEqual() && to.count() > 0) {
            primitives.reduceScatter(from.start(0), to.start(), to.count(), to.type(), op);
            return;
          }
          for (int root = 0; root < size; root++) {
            if (from.bytes(root) > 0) {
              primitives.reduce(
                  from.start(root),
                  root == rank ? to.start() : 0,
                  from.counts()[root],
                  to.type(),
                  op,
                  root);
            }
          }
        });
  }

  /**
   * Builds an all-to-all. Only a call without counts knows that all ranks' parts are {@code equal}.
   */
  CollectiveOp allToAll(RankSlices from, RankSlices to, boolean equal) {
    TaskView input = from.whole();
    if (input.type() != to.whole().type() || from.bytes(rank) != to.bytes(rank)) {
      throw new IllegalArgumentException(
          "In allToAll, rank %d sends itself %d %s elements, but expects %d %s. Use one type and length."
              .formatted(
                  rank, from.counts()[rank], input.type(), to.counts()[rank], to.whole().type()));
    }
    // In place, a part could arrive before the one that it overwrites has left, so send a copy.
    TaskBuffer copy =
        input.overlaps(to.whole()) ? device.allocator().reserve(input.type(), input.count()) : null;
    RankSlices source = copy == null ? from : new RankSlices(copy, from.counts(), from.offsets());
    Call call =
        call(Operation.ALL_TO_ALL, 0, input.type(), null, NO_ROOT)
            .withLengths(from.counts(), to.counts());
    // Between windows NCCL's own call can use the copy engines, which all ranks must do or none.
    boolean own = equal && input.count() > 0;
    boolean symmetric = own && isInWindow(source.whole()) && isInWindow(to.whole());
    CollectiveOp collective =
        build(
            symmetric ? withPlaces(call, source.whole(), to.whole()) : call,
            input,
            to.whole(),
            primitives -> {
              if (own) {
                primitives.allToAll(source.start(0), to.start(0), to.bytes(0));
              } else {
                source.send(primitives);
                to.receive(primitives);
              }
            });
    return copy == null
        ? collective
        : collective.withScratch(
            new CollectiveOp.ScratchCopy(
                copy,
                List.of(new BackendStream.Copy(copy.start(), input.start(), input.bytes())),
                List.of()));
  }

  /** Builds a gather. {@code to} is null on every rank but the root. */
  CollectiveOp gather(DeviceView input, @Nullable RankSlices to, int root) {
    TaskView from = device.own(input);
    if (to != null) {
      to.checkOwn("gather", from, rank);
    }
    boolean own = suitsOwnCall(from, to);
    return build(
        call(Operation.GATHER, 0, from.type(), null, root).withLengths(only(root, from), all(to)),
        from,
        to == null ? null : to.whole(),
        primitives -> {
          if (own) {
            primitives.gather(from.start(), to == null ? 0 : to.start(0), from.bytes(), root);
            return;
          }
          send(primitives, from.start(), from.bytes(), root);
          if (to != null) {
            to.receive(primitives);
          }
        });
  }

  /** Builds a scatter. {@code from} is null on every rank but the root. */
  CollectiveOp scatter(@Nullable RankSlices from, DeviceView output, int root) {
    TaskView to = device.own(output);
    if (from != null) {
      from.checkOwn("scatter", to, rank);
    }
    boolean own = suitsOwnCall(to, from);
    return build(
        call(Operation.SCATTER, 0, to.type(), null, root).withLengths(all(from), only(root, to)),
        from == null ? null : from.whole(),
        to,
        primitives -> {
          if (own) {
            primitives.scatter(from == null ? 0 : from.start(0), to.start(), to.bytes(), root);
            return;
          }
          if (from != null) {
            from.send(primitives);
          }
          receive(primitives, to.start(), to.bytes(), root);
        });
  }

  CollectiveOp send(DeviceView data, int peer) {
    checkRank("peer", peer);
    TaskView from = device.own(data);
    return build(
        Call.transfer(handle.rankSet(), Operation.SEND, peer, from.count(), from.type()),
        from,
        null,
        primitives -> send(primitives, from.start(), from.bytes(), peer));
  }

  CollectiveOp receive(DeviceView data, int peer) {
    checkRank("peer", peer);
    TaskView to = device.own(data);
    return build(
        Call.transfer(handle.rankSet(), Operation.RECEIVE, peer, to.count(), to.type()),
        null,
        to,
        primitives -> receive(primitives, to.start(), to.bytes(), peer));
  }

  static void send(CollectivePrimitives primitives, long address, long bytes, int peer) {
    if (bytes > 0) {
      primitives.send(address, bytes, peer);
    }
  }

  static void receive(CollectivePrimitives primitives, long address, long bytes, int peer) {
    if (bytes > 0) {
      primitives.receive(address, bytes, peer);
    }
  }

  RankSlices equalSlices(String name, @Nullable DeviceView whole) {
    return RankSlices.equal(name, device.own(whole), size);
  }

  RankSlices slices(String name, @Nullable DeviceView whole, long @Nullable [] counts) {
    return RankSlices.of(name, device.own(whole), counts, size);
  }

  /** Checks a root, and returns whether it is this rank. */
  boolean isRoot(int root) {
    checkRank("root", root);
    return root == rank;
  }

  void checkReducible(ElementType type, ReduceOp op) {
    checkPresent(op);
    PeerInfo lacking = device.context().cachedComm().unableToReduce(type);
    if (lacking != null) {
      throw new IllegalArgumentException(
          "The %s backend cannot reduce %s by %s, as the device of %s cannot compute with that type. Use FLOAT16."
              .formatted(device.backend(), type, op, lacking));
    }
  }

  private static void checkPresent(ReduceOp op) {
    requireNonNull(op, "The reduction is null. Pass one such as ReduceOp.SUM.");
  }

  void checkRank(String role, int other) {
    if (other < 0 || other >= size) {
      throw new IllegalArgumentException(
          "The %s is %d, but the communicator has %d ranks. Pass a %s from 0 to %d."
              .formatted(role, other, size, role, size - 1));
    }
  }

  /**
   * Returns the output after checking that it has the input's type and length, and is either the
   * input itself or apart from it.
   */
  private TaskView matchingOutput(String operation, TaskView from, @Nullable DeviceView output) {
    TaskView to = device.own(output);
    from.checkMatches("output", to.type(), to.count());
    if (from.overlaps(to) && from.start() != to.start()) {
      throw new IllegalArgumentException(
          "The input and the output of %s overlap in part. Pass the same view, or separate ones."
              .formatted(operation));
    }
    return to;
  }

  /**
   * Returns whether this rank's side of a gather or scatter can be the backend's own call. Between
   * windows NCCL would need every rank to pass the root's buffer too, which only the root has.
   */
  private boolean suitsOwnCall(TaskView part, @Nullable RankSlices atRoot) {
    return part.count() > 0 && !isInWindow(part) && (atRoot == null || atRoot.areEqual());
  }

  private boolean isInWindow(TaskView view) {
    return device.windows().holds(handle, view);
  }

  private long[] only(int peer, TaskView view) {
    long[] counts = new long[size];
    counts[peer] = view.count();
    return counts;
  }

  private long[] all(@Nullable RankSlices slices) {
    return slices == null ? new long[size] : slices.counts();
  }

  private Call call(
      Operation operation, long count, ElementType type, @Nullable ReduceOp op, int root) {
    return Call.collective(handle.rankSet(), new CallSignature(operation, count, type, op, root));
  }

  private Call withPlaces(Call call, TaskView... views) {
    return device.windows().locate(call, handle, views);
  }

  private CollectiveOp build(
      Call call,
      @Nullable TaskView read,
      @Nullable TaskView written,
      Consumer<CollectivePrimitives> body) {
    return new CollectiveOp(
        handle,
        call,
        read == null || read == written ? List.of() : List.of(read),
        written == null ? List.of() : List.of(written),
        body);
  }
}
