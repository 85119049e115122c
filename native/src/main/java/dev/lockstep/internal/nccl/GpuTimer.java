package dev.lockstep.internal.nccl;

import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceTimer;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Times a GPU's streams with events, and marks the launches with NVTX ranges. */
final class GpuTimer implements DeviceTimer {
  /** CUDA gives intervals as floats, which keep their microseconds for only a few seconds. */
  private static final long REBASE_NANOS = 1_000_000_000;

  private final GpuContext context;
  private final CudaApi cuda;
  private final Ranges ranges;
  private final List<Long> events = new ArrayList<>();
  private final Deque<Long> spare = new ArrayDeque<>();

  /** An event that has passed, and when it did by the host's clock. */
  private long base;

  private long baseNanos;

  /** The stream must be idle. */
  GpuTimer(GpuContext context, GpuStream stream) {
    this.context = context;
    this.cuda = context.libraries().cuda();
    this.ranges = context.libraries().extras().ranges();
    try {
      base = newEvent();
      context.call("cuEventRecord", () -> cuda.cuEventRecord(base, stream.address()));
      context.call("cuStreamSynchronize", () -> cuda.cuStreamSynchronize(stream.address()));
      baseNanos = System.nanoTime();
    } catch (BackendException e) {
      Cleanup.after(e, this::close);
      throw e;
    }
  }

  /** A borrowed stream may be of another context, whose events cannot be compared with ours. */
  @Override
  public @Nullable Stamp stamp(BackendStream queue) {
    GpuStream stream = (GpuStream) queue;
    if (stream.isBorrowed()) {
      return null;
    }
    long event = spare.isEmpty() ? newEvent() : spare.pop();
    stream.submit("cuEventRecord", () -> cuda.cuEventRecord(event, stream.address()));
    return new Stamp() {
      private OptionalLong time = OptionalLong.empty();

      @Override
      public OptionalLong poll() {
        if (time.isEmpty()) {
          context.run(() -> time = read(event));
        }
        return time;
      }
    };
  }

  @Override
  public void inRange(String name, Runnable step) {
    ranges.run(name, step);
  }

  @Override
  public void close() {
    Cleanup.all(events.stream().<Runnable>map(event -> () -> destroy(event)).toList());
  }

  private long newEvent() {
    long event = context.create("cuTimingEventCreate", cuda::cuTimingEventCreate, this::destroy);
    events.add(event);
    return event;
  }

  private void destroy(long event) {
    context.release(
        () -> context.libraries().checkCuda(cuda.cuEventDestroy(event), "cuEventDestroy"));
  }

  /** An event that has passed is used again, or becomes the base. */
  private OptionalLong read(long event) {
    long[] interval = new long[1];
    int result = cuda.cuEventElapsedTime(interval, base, event);
    if (result == CudaApi.NOT_READY) {
      return OptionalLong.empty();
    }
    context.libraries().checkCuda(result, "cuEventElapsedTime");
    long nanos = baseNanos + interval[0];
    if (interval[0] < REBASE_NANOS) {
      spare.push(event);
    } else {
      spare.push(base);
      base = event;
      baseNanos = nanos;
    }
    return OptionalLong.of(nanos);
  }
}
