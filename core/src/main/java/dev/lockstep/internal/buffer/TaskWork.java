package dev.lockstep.internal.buffer;

import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceStream;
import dev.lockstep.Work;
import dev.lockstep.internal.device.TrackedStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Work} of one call. A call in a group has no point on a stream until the group ends.
 */
public final class TaskWork implements Work {
  private final TaskDevice device;
  private final CompletableFuture<Void> launched = new CompletableFuture<>();
  private volatile TrackedStream.@Nullable Point point;
  private volatile Object what = "a call";

  public TaskWork(TaskDevice device) {
    this.device = device;
  }

  public TaskWork launched(TrackedStream.Point at, Object call) {
    what = call;
    point = at;
    launched.complete(null);
    return this;
  }

  public void dropped(Throwable cause) {
    launched.completeExceptionally(
        new IllegalStateException("This call never started, as its group threw " + cause, cause));
  }

  @Override
  public void await() {
    device.waiter().await(point(), what);
  }

  @Override
  public boolean await(Duration limit) {
    long nanos = TimeUnit.NANOSECONDS.convert(requireNonNull(limit, "The limit is null."));
    return device.waiter().await(point(), what, nanos);
  }

  @Override
  public boolean isDone() {
    return launched.isDone() && device.waiter().isDone(point());
  }

  @Override
  public CompletionStage<Void> completion() {
    return launched.thenCompose(unused -> device.completionPoller().after(point(), what));
  }

  @Override
  public void orderBefore(DeviceStream stream) {
    TrackedStream tracked = device.streams().tracked(stream);
    TrackedStream.Point at = point();
    device.lockAndEnqueue(tracked, List.of(), null, backendStream -> tracked.follow(at));
  }

  private TrackedStream.Point point() {
    TrackedStream.Point at = point;
    if (at != null && at.isCaptured()) {
      throw new IllegalStateException(
          "This call was captured, and runs only as part of its graph. Use the Work that launch()"
              + " returns.");
    }
    if (at != null) {
      return at;
    }
    throw new IllegalStateException(
        launched.isCompletedExceptionally()
            ? "This call never started, as its group threw an exception."
            : "This call starts only when its group ends. Wait for it after group() has returned.");
  }
}
