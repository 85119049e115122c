package dev.lockstep.internal.buffer;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Matrix;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.task.CompletionPoller;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.task.RankWaiter;
import dev.lockstep.internal.task.Tracer;
import dev.lockstep.internal.util.Cleanup;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Device} of one task. It owns the task's allocator, streams and windows, and queues
 * each step after the earlier uses of its buffers.
 */
public final class TaskDevice implements Device, DeviceMath.Resources {
  /** The maker of the task's matrices, which are implemented in a package above this one. */
  public interface Matrices {
    Matrix zeros(ElementType type, int rows, int columns);

    Matrix dense(DeviceView values, int rows, int columns);

    Matrix sparse(DeviceView values, DeviceView rowStarts, DeviceView columnIndices, int columns);
  }

  private static final long MAX_WORKSPACE_BYTES = 256 << 20;

  private final RankContext context;
  private final RankWaiter waiter;
  private final PinnedCopier pinnedCopier;
  private final TaskAllocator allocator;
  private final TaskStreams streams;
  private final CompletionPoller completionPoller;
  private final SymmetricWindows windows = new SymmetricWindows();
  private final GraphRecorder graphs = new GraphRecorder();

  private final Queue<DeviceBuffer> untilTaskEnds = new ConcurrentLinkedQueue<>();
  private final Set<TaskMapping> mappings = ConcurrentHashMap.newKeySet();
  private final Matrices matrices;
  private volatile @Nullable DeviceBlas blas;

  public TaskDevice(RankContext context, Function<TaskDevice, Matrices> matricesOf) {
    this.context = context;
    this.waiter = context.waiter();
    this.pinnedCopier = new PinnedCopier(this, context);
    this.allocator = new TaskAllocator(this, context);
    this.streams = new TaskStreams(this, context);
    this.completionPoller = new CompletionPoller(context);
    this.matrices = matricesOf.apply(this);
  }

  public RankContext context() {
    return context;
  }

  PinnedCopier pinnedCopier() {
    return pinnedCopier;
  }

  public TaskAllocator allocator() {
    return allocator;
  }

  public TaskStreams streams() {
    return streams;
  }

  public SymmetricWindows windows() {
    return windows;
  }

  public GraphRecorder graphs() {
    return graphs;
  }

  Matrices matrices() {
    return matrices;
  }

  /** Returns the mappings that are open. */
  Set<TaskMapping> mappings() {
    return mappings;
  }

  RankWaiter waiter() {
    return waiter;
  }

  CompletionPoller completionPoller() {
    return completionPoller;
  }

  @Override
  public String backend() {
    return context.spec().backend().name();
  }

  @Override
  public String name() {
    return context.deviceContext().info().name();
  }

  @Override
  public long allocatedBytes() {
    context.checkActive();
    return context.deviceContext().allocatedBytes();
  }

  @Override
  public DeviceBuffer allocate(ElementType type, long count) {
    return zeroed(allocator.reserve(type, count));
  }

  @Override
  public DeviceBuffer upload(double[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(float[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(long[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(int[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public DeviceBuffer upload(byte[] values) {
    return upload(HeapArray.of(values));
  }

  @Override
  public Matrix matrix(ElementType type, int rows, int columns) {
    return matrices.zeros(type, rows, columns);
  }

  @Override
  public DeviceBuffer borrow(long address, ElementType type, long count) {
    return allocator.borrow(address, type, count);
  }

  @Override
  public DeviceStream newStream() {
    return streams.open(DeviceDriver::newStream);
  }

  @Override
  public DeviceStream borrowStream(long address) {
    return streams.open(driver -> driver.borrowStream(address));
  }

  @Override
  public void keep(String name, DeviceBuffer buffer) {
    allocator.keep(present(name), own(buffer).allocation());
  }

  @Override
  public Optional<DeviceView> kept(String name) {
    return allocator
        .kept(present(name))
        .map(allocation -> new TaskView(allocation, allocation.range()));
  }

  @Override
  public boolean drop(String name) {
    return allocator.drop(present(name));
  }

  @Override
  public Kernel compile(String source, String name, String... options) {
    return TaskKernel.compile(
        this,
        new KernelSource(
            requireNonNull(source, "The source is null."), present(name), List.of(options)));
  }

  @Override
  public int warpSize() {
    return context.deviceContext().driver().info().warpSize();
  }

  @Override
  public DeviceFunction kernel(KernelSource source) {
    DeviceContext deviceContext = context.deviceContext();
    return context
        .lockAndGet(() -> deviceContext.loadedKernel(source))
        .orElseGet(
            () -> {
              Supplier<DeviceFunction> load =
                  explained(() -> deviceContext.preloader().compile(source));
              // Loading blocks with no deadline until the device is idle, so wait for that first.
              return waiter.lockWhenIdleAndGet(() -> deviceContext.loadKernel(source, load));
            });
  }

  @Override
  public DeviceBlas blas() {
    DeviceBlas opened = blas;
    if (opened == null) {
      DeviceContext deviceContext = context.deviceContext();
      Supplier<DeviceBlas> open = explained(deviceContext.driver()::blas);
      opened = waiter.lockWhenIdleAndGet(() -> deviceContext.blas(open));
      blas = opened;
    }
    return opened;
  }

  /** Returns zeros that the user cannot close, and that are therefore no leak at the task's end. */
  public DeviceView allocateForTask(ElementType type, long count) {
    DeviceBuffer buffer = allocate(type, count);
    untilTaskEnds.add(buffer);
    return buffer.view(0, count);
  }

  /** Closes the mappings that the task left open, and writes their copies back if it succeeded. */
  public void closeMappings(boolean succeeded) {
    mappings.forEach(succeeded ? TaskMapping::close : TaskMapping::discard);
  }

  /** Frees what the task left open. The caller holds the device's lock. */
  public void closeBuffers(boolean succeeded) {
    Cleanup.all(
        () -> untilTaskEnds.forEach(DeviceBuffer::close), () -> allocator.closeAll(succeeded));
  }

  public TaskBuffer upload(HeapArray values) {
    graphs.checkNotCapturing("A copy from a Java array");
    TaskBuffer buffer = allocator.reserve(values.type(), values.length());
    buffer.write(values);
    return buffer;
  }

  public TaskBuffer zeroed(TaskBuffer buffer) {
    if (buffer.count() > 0) {
      lockAndEnqueue(
          context.main(),
          List.of(buffer),
          "zero",
          backendStream -> backendStream.zero(buffer.start(), buffer.bytes()));
    }
    return buffer;
  }

  /**
   * Returns the implementation behind a user's view, and throws unless it is open and this task's.
   */
  public TaskView own(@Nullable DeviceView view) {
    if (requireNonNull(view, "The buffer is null.") instanceof TaskView ours) {
      ours.checkOpen();
      if (ours.allocation().device() == this) {
        return ours;
      }
    }
    throw new IllegalArgumentException(
        "The buffer %s does not belong to %s. Allocate it from %s."
            .formatted(
                view,
                context.spec().who(),
                context.spec().isRank()
                    ? "this communicator's device()"
                    : "this task's Lockstep.device()"));
  }

  /**
   * Takes the device's lock and queues a step that uses these views, after their earlier uses on
   * any stream. In a capture it only stores the step, which may then run later and many times. So a
   * step must do nothing but queue work, and the views must include all memory that it touches.
   *
   * @param what the step's name in a trace; null if it only orders other steps
   */
  public TrackedStream.Point lockAndEnqueue(
      TrackedStream stream,
      List<TaskView> views,
      @Nullable Object what,
      Consumer<BackendStream> step) {
    waiter.makeRoom(stream);
    return context.lockAndGet(
        () -> {
          views.forEach(TaskView::checkFree);
          return enqueueLocked(stream, views, what, step);
        });
  }

  /** Like {@link #lockAndEnqueue}, for a caller that holds the lock and has checked the views. */
  public TrackedStream.Point enqueueLocked(
      TrackedStream stream,
      List<TaskView> views,
      @Nullable Object what,
      Consumer<BackendStream> step) {
    GraphRecorder.Recording recording = graphs.current();
    if (recording != null) {
      return recording.add(stream, new GraphRecorder.Step(List.copyOf(views), what, step));
    }
    for (TaskView view : views) {
      stream.follow(view.allocation().lastUse());
    }
    Tracer tracer = context.tracer();
    if (tracer == null || what == null) {
      step.accept(stream.backendStream());
    } else {
      tracer.trace(stream, what, () -> step.accept(stream.backendStream()));
    }
    TrackedStream.Point point = stream.queued();
    for (TaskView view : views) {
      view.allocation().usedUntil(point);
    }
    return point;
  }

  TrackedStream.Point copy(TrackedStream stream, DeviceView from, DeviceView to) {
    TaskView source = own(from);
    TaskView target = own(to);
    target.checkMatches("source", source.type(), source.count());
    if (source.overlaps(target)) {
      throw new IllegalArgumentException(
          "The source and the target of a copy overlap. Copy through another buffer.");
    }
    try (CopyPath path =
        CopyPath.of(this, source.isSpilled() && target.isSpilled(), target.bytes())) {
      return lockAndEnqueue(
          stream,
          path.with(source, target),
          "copy",
          backendStream ->
              path.copy(backendStream, target.start(), source.start(), target.bytes()));
    }
  }

  /** Returns the size that one scratch buffer should keep to. */
  @Override
  public long workspaceBytes() {
    return Math.max(1, Math.min(MAX_WORKSPACE_BYTES, context.deviceContext().cap() / 32));
  }

  /** Loads a library. The lack of one leaves the communicator usable. */
  private <T> T explained(Supplier<T> load) {
    try {
      return load.get();
    } catch (BackendException e) {
      throw context.spec().explain(e);
    }
  }

  private static String present(String name) {
    return requireNonNull(name, "The name is null.");
  }
}
