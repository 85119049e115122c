package dev.lockstep.internal.buffer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallSignature.WindowPlace;
import dev.lockstep.internal.comm.CommHandle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * A task's symmetric windows. NCCL reads and writes a peer's window at this rank's own offset, so a
 * collective's place in a window is one of the things that the ranks must agree on. Thread safe.
 */
public final class SymmetricWindows {

  private final List<Window> open = new CopyOnWriteArrayList<>();

  @GuardedBy("this")
  private final Map<CommHandle, Integer> counts = new HashMap<>();

  /**
   * A window. {@code number} counts the task's windows on that communicator, and so is the same on
   * all of its ranks.
   */
  private record Window(CommHandle handle, int number, TaskView whole) {
    boolean isClosed() {
      return whole.allocation().isClosed();
    }
  }

  public synchronized void add(CommHandle handle, TaskView whole) {
    open.removeIf(Window::isClosed);
    open.add(new Window(handle, counts.merge(handle, 1, Integer::sum), whole));
  }

  /** Adds to a call where its views lie, if any lies in a window of its communicator. */
  public Call locate(Call call, CommHandle handle, TaskView... views) {
    if (open.isEmpty()) {
      return call;
    }
    List<WindowPlace> places = Stream.of(views).map(view -> placeOf(view, handle)).toList();
    return places.stream().allMatch(WindowPlace.OUTSIDE::equals) ? call : call.withPlaces(places);
  }

  /** Returns whether a view lies in a window of this communicator. */
  public boolean holds(CommHandle handle, TaskView view) {
    return !placeOf(view, handle).equals(WindowPlace.OUTSIDE);
  }

  /** Finds a view's window by address, since a borrowed buffer may point into one. */
  private WindowPlace placeOf(TaskView view, CommHandle handle) {
    for (Window window : open) {
      if (window.handle == handle && !window.isClosed() && window.whole.overlaps(view)) {
        return new WindowPlace(window.number, view.start() - window.whole.start());
      }
    }
    return WindowPlace.OUTSIDE;
  }
}
