package dev.lockstep.internal.collective;

import dev.lockstep.Combiner;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.util.Units;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The collectives over Java objects, which are serialised and sent as bytes. */
final class ObjectCollectives {
  /** The longest array that every JVM can make. */
  private static final int MAX_CHECKPOINT_BYTES = Integer.MAX_VALUE - 8;

  private final RankSpec spec;
  private final VarLengthExchange exchange;
  private final int rank;
  private final int size;

  ObjectCollectives(RankSpec spec, CommHandle handle, VarLengthExchange exchange) {
    this.spec = spec;
    this.exchange = exchange;
    this.rank = handle.rank();
    this.size = handle.size();
  }

  @Nullable Object broadcast(@Nullable Object value, int root) {
    byte[] bytes =
        exchange.broadcast(
            Operation.BROADCAST_OBJECT, rank == root ? encode(value) : new byte[0], root);
    return rank == root ? value : spec.codec().decode(bytes);
  }

  List<@Nullable Object> allGather(@Nullable Object value) {
    List<@Nullable Object> all = new ArrayList<>();
    for (byte[] bytes : exchange.allGather(Operation.ALL_GATHER_OBJECTS, encode(value))) {
      all.add(spec.codec().decode(bytes));
    }
    return Collections.unmodifiableList(all);
  }

  /**
   * Neighbours merge in a binomial tree, which keeps the rank order and leaves no rank holding more
   * than two values. All work on copies, so that the combiner never changes a caller's object.
   */
  @SuppressWarnings("NullAway") // It does not see that the combiner's type takes null.
  @Nullable Object allReduce(@Nullable Object value, Combiner<@Nullable Object> combiner) {
    Object merged = spec.codec().decode(encode(value));
    int reach = rank == 0 ? size : Integer.lowestOneBit(rank);
    for (int step = 1; step < reach && rank + step < size; step *= 2) {
      Object higher = spec.codec().decode(exchange.receive(rank + step));
      try {
        merged = combiner.combine(merged, higher);
      } catch (RuntimeException e) {
        throw e;
      } catch (Exception e) {
        throw new LockstepException("The combiner of %s threw %s".formatted(spec.who(), e), e);
      }
    }
    if (rank > 0) {
      exchange.send(encode(merged), rank - reach);
    }
    return spec.codec()
        .decode(
            exchange.broadcast(
                Operation.ALL_REDUCE_OBJECTS, rank == 0 ? encode(merged) : new byte[0], 0));
  }

  byte[] encodeCheckpoint(Object state) {
    byte[] bytes = spec.codec().encode(state, MAX_CHECKPOINT_BYTES);
    if (bytes == null) {
      throw new IllegalArgumentException(
          "The checkpoint of %s takes more than %s when serialised. Write it to storage, and save its path."
              .formatted(spec.who(), Units.size(MAX_CHECKPOINT_BYTES)));
    }
    return bytes;
  }

  private byte[] encode(@Nullable Object value) {
    long limit = spec.options().get(Setting.MAX_OBJECT_SIZE);
    byte[] bytes = spec.codec().encode(value, (int) limit);
    if (bytes == null) {
      throw new IllegalArgumentException(
          "The object of %s takes more than %s when serialised. Send large data as buffers, or raise %s."
              .formatted(spec.who(), Units.size(limit), Setting.MAX_OBJECT_SIZE));
    }
    return bytes;
  }
}
