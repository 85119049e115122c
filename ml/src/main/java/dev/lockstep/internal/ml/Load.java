package dev.lockstep.internal.ml;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.learn.Tally;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Resident rows, loaded when first asked for, and freed when their last user lets go. Thread safe.
 */
final class Load implements AutoCloseable {
  private final Source source;
  private final BooleanSupplier makeRoom;
  private final AtomicInteger users = new AtomicInteger(1);
  private @Nullable ResidentDataTracker<InternalRow, Tally> data;

  Load(Source source) {
    this(source, () -> false);
  }

  /** {@code makeRoom} frees the loads that no fit is using, and says whether there were any. */
  Load(Source source, BooleanSupplier makeRoom) {
    this.source = source;
    this.makeRoom = makeRoom;
  }

  Source source() {
    return source;
  }

  /** The caller must close what it returns. */
  Load share() {
    users.incrementAndGet();
    return this;
  }

  boolean isShared() {
    return users.get() > 1;
  }

  synchronized ResidentDataTracker<InternalRow, Tally> data() {
    if (data == null) {
      data = load();
    }
    return data;
  }

  @Override
  public void close() {
    if (users.decrementAndGet() == 0) {
      synchronized (this) {
        if (data != null) {
          data.close();
        }
      }
    }
  }

  /** Does some work, and again if it lacked the room that rows kept for later were taking. */
  <R> R withRoom(Supplier<R> work) {
    try {
      return work.get();
    } catch (OutOfDeviceMemoryException e) {
      if (!makeRoom.getAsBoolean()) {
        throw e;
      }
      return work.get();
    }
  }

  /** To load again costs less than to stream in every pass. */
  private ResidentDataTracker<InternalRow, Tally> load() {
    ResidentDataTracker<InternalRow, Tally> first = withRoom(source::load);
    if (!first.hasSpilled() || !makeRoom.getAsBoolean()) {
      return first;
    }
    first.close();
    return source.load();
  }
}
