package dev.lockstep.internal.gpu;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuStream;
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
  private final ProfilerRanges ranges;
  private final List<Long> events = new ArrayList<>();
  private final Deque<Long> freeEvents = new ArrayDeque<>();

  /**
   * A completed event that others are measured from. {@link #baseNanos} is its time on the host's
   * clock.
   */
  private long base;

  private long baseNanos;

  /** The stream must be idle. */
  GpuTimer(GpuContext context, GpuStream stream) {
    this.context = context;
    this.cuda = context.libraries().cuda();
    this.ranges = context.libraries().optional().ranges();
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
  public @Nullable Stamp stamp(BackendStream timed) {
    GpuStream stream = (GpuStream) timed;
    if (stream.isBorrowed()) {
      return null;
    }
    long event = freeEvents.isEmpty() ? newEvent() : freeEvents.pop();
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

  /** Returns an event's time, if it is complete. The event is then reused, or becomes the base. */
  private OptionalLong read(long event) {
    long[] interval = new long[1];
    int result = cuda.cuEventElapsedTime(interval, base, event);
    if (result == CudaApi.NOT_READY) {
      return OptionalLong.empty();
    }
    context.libraries().checkCuda(result, "cuEventElapsedTime");
    long nanos = baseNanos + interval[0];
    if (interval[0] < REBASE_NANOS) {
      freeEvents.push(event);
    } else {
      freeEvents.push(base);
      base = event;
      baseNanos = nanos;
    }
    return OptionalLong.of(nanos);
  }
}
