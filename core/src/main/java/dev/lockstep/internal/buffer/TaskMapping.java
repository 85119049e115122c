package dev.lockstep.internal.buffer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.ElementType;
import dev.lockstep.Mapping;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.OffHeap;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Mapping} of a task. It holds a pending use of its view, which keeps calls out and the
 * memory allocated. Thread safe.
 */
final class TaskMapping implements Mapping {
  /** The view of a mapping's pending use, whose class tells an error what the use is. */
  static final class MappedView extends TaskView {
    private final boolean writes;

    MappedView(TaskView view, boolean writes) {
      super(view.allocation(), new MemoryRange(view.start(), ElementType.INT8, view.bytes()));
      this.writes = writes;
    }

    /** Lets the copy for a read-only mapping be made while others are open. */
    @Override
    public void checkFree() {
      checkAvailable(writes);
    }
  }

  private final TaskDevice device;
  private final ElementType type;
  private final Allocation.PendingUse use;

  /** Null if the memory is the host's. */
  private final byte @Nullable [] copy;

  private final ByteBuffer memory;

  /** What the user was given, by the type of its elements. */
  @GuardedBy("this")
  private final Map<ElementType, Buffer> buffers = new HashMap<>();

  @GuardedBy("this")
  private boolean closed;

  private TaskMapping(TaskView view, boolean writes, byte @Nullable [] copy) {
    ByteBuffer all =
        copy == null
            ? new OffHeap.BufferView().over(view.start(), (int) view.bytes())
            : ByteBuffer.wrap(copy);
    this.device = view.allocation().device();
    this.type = view.type();
    this.use = new Allocation.PendingUse(new MappedView(view, writes), writes, true);
    this.copy = copy;
    this.memory = (writes ? all : all.asReadOnlyBuffer()).order(ByteOrder.nativeOrder());
  }

  static Mapping open(TaskView view, boolean writes) {
    TaskDevice device = view.allocation().device();
    RankContext context = device.context();
    device.graphs().checkNotCapturing("A mapping");
    if (view.bytes() > TaskView.MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          "%s elements have %d bytes, but an NIO buffer holds %d. Map them in parts, with view()."
              .formatted(view, view.bytes(), TaskView.MAX_ARRAY_LENGTH));
    }
    boolean onHost = view.isSpilled() || !context.spec().backend().usesGpus();
    TaskMapping mapping =
        new TaskMapping(view, writes, onHost ? null : new MappedView(view, writes).toByteArray());
    context.lockAndRun(
        () -> {
          view.checkAvailable(writes);
          mapping.use.take();
          device.mappings().add(mapping);
        });
    TrackedStream.Point lastUse = view.allocation().lastUse();
    try {
      if (lastUse != null) {
        context.waiter().await(lastUse);
      }
    } catch (RuntimeException e) {
      Cleanup.after(e, mapping::discard);
      throw e;
    }
    return mapping;
  }

  @Override
  public ByteBuffer bytes() {
    return (ByteBuffer) buffer(ElementType.INT8, all -> all.duplicate().order(all.order()));
  }

  @Override
  public DoubleBuffer doubles() {
    return (DoubleBuffer) buffer(ElementType.FLOAT64, ByteBuffer::asDoubleBuffer);
  }

  @Override
  public FloatBuffer floats() {
    return (FloatBuffer) buffer(ElementType.FLOAT32, ByteBuffer::asFloatBuffer);
  }

  @Override
  public LongBuffer longs() {
    return (LongBuffer) buffer(ElementType.INT64, ByteBuffer::asLongBuffer);
  }

  @Override
  public IntBuffer ints() {
    return (IntBuffer) buffer(ElementType.INT32, ByteBuffer::asIntBuffer);
  }

  @Override
  public void close() {
    // After a failure nothing can read the elements, and closing must still work.
    boolean usable = device.context().cachedComm().firstFailure() == null;
    if (discard() && usable && use.writes() && copy != null && !allocation().isClosed()) {
      use.view().copyFrom(copy);
    }
  }

  Allocation allocation() {
    return use.view().allocation();
  }

  /** Closes it without writing a copy back, and returns whether it was open. */
  boolean discard() {
    synchronized (this) {
      if (closed) {
        return false;
      }
      closed = true;
      buffers.values().forEach(OffHeap::empty);
    }
    synchronized (device.context().lock()) {
      device.mappings().remove(this);
      use.release();
    }
    return true;
  }

  private synchronized Buffer buffer(ElementType wanted, Function<ByteBuffer, Buffer> make) {
    if (closed) {
      throw new IllegalStateException("The mapping is closed. Map the view again.");
    }
    if (wanted != ElementType.INT8
        && (HeapArray.carrierOf(type) != wanted || type.bytes() != wanted.bytes())) {
      throw new IllegalStateException(
          "The mapped elements are %s, not %s. Use the method for their type, or bytes()."
              .formatted(type, wanted));
    }
    return buffers.computeIfAbsent(wanted, unused -> make.apply(memory));
  }
}
