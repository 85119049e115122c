package dev.lockstep.internal.buffer;

import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The recorder of a task's captures. While a thread captures, its steps are stored in place of
 * being queued. No stream is capturing meanwhile, so that thread and others can still allocate and
 * load kernels. Thread safe.
 */
public final class GraphRecorder {
  private final Map<Thread, Recording> open = new ConcurrentHashMap<>();

  /** The arguments of one {@link TaskDevice#enqueueLocked}. */
  public record Step(List<TaskView> views, @Nullable Object what, Consumer<BackendStream> body) {}

  /** The steps of one capture, and its hold on their memory. The device's lock guards it. */
  public static final class Recording {
    private final TrackedStream main;
    private final List<Step> steps = new ArrayList<>();
    private final Set<Allocation> allocations = new HashSet<>();
    private final List<TaskView> buffers = new ArrayList<>();
    private final List<Allocation.PendingUse> holds = new ArrayList<>();
    private final List<Allocation> borrowed = new ArrayList<>();

    public Recording(TrackedStream main) {
      this.main = main;
    }

    TrackedStream.Point add(TrackedStream stream, Step step) {
      if (stream != main) {
        throw otherStream();
      }
      steps.add(step);
      step.views.forEach(this::hold);
      return main.captured();
    }

    public List<Step> steps() {
      return steps;
    }

    /** Returns a view of each buffer that the steps use. */
    public List<TaskView> buffers() {
      return buffers;
    }

    /**
     * Throws if its memory is in a use that keeps calls out, or has gone back to its lender, which
     * no hold can prevent.
     */
    public void checkAvailable() {
      for (TaskView buffer : buffers) {
        for (Allocation.PendingUse use : buffer.allocation().pendingUses()) {
          if (use.grouped()) {
            steps.forEach(step -> step.views.forEach(view -> view.checkNoConflict(true)));
          }
        }
      }
      for (Allocation allocation : borrowed) {
        if (allocation.isClosed()) {
          throw new IllegalStateException(
              "The graph uses %s borrowed elements, whose buffer is closed. Close it only after the graph's last launch."
                  .formatted(allocation));
        }
      }
    }

    /** Lets go of the memory, which frees the buffers that were closed meanwhile. */
    public void release() {
      Cleanup.all(holds.stream().<Runnable>map(hold -> hold::release).toList());
    }

    private void hold(TaskView view) {
      if (!allocations.add(view.allocation())) {
        return;
      }
      buffers.add(view);
      if (view.allocation().owner().lends()) {
        borrowed.add(view.allocation());
      } else {
        Allocation.PendingUse hold = new Allocation.PendingUse(view, true, false);
        hold.take();
        holds.add(hold);
      }
    }
  }

  /** Runs the user's calls, and stores the steps that they make on this thread. */
  public void record(Recording recording, Runnable calls) {
    open.put(Thread.currentThread(), recording);
    try {
      calls.run();
    } finally {
      open.remove(Thread.currentThread());
    }
  }

  public boolean isCapturing() {
    return current() != null;
  }

  /** Refuses what a graph cannot do, inside a capture. {@code what} starts the sentence. */
  public void checkNotCapturing(String what) {
    if (isCapturing()) {
      throw new IllegalStateException(
          "%s cannot be captured: a graph holds only kernels, arithmetic, copies and collectives on device memory. Do it outside capture()."
              .formatted(what));
    }
  }

  /** Refuses a stream other than the main one, inside a capture. */
  public void checkNoOtherStream() {
    if (isCapturing()) {
      throw otherStream();
    }
  }

  @Nullable Recording current() {
    return open.isEmpty() ? null : open.get(Thread.currentThread());
  }

  private static IllegalStateException otherStream() {
    return new IllegalStateException(
        "Work on a DeviceStream cannot be captured: a graph runs its calls one after another. Name"
            + " no stream inside capture().");
  }
}
