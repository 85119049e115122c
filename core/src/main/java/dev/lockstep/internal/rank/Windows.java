package dev.lockstep.internal.rank;

import dev.lockstep.internal.audit.Call;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * A task's symmetric windows. NCCL reads and writes a peer's window at this rank's own offset, so a
 * collective's place in a window is one of the things that the ranks must agree on. Thread safe.
 */
final class Windows {
  private static final String OUTSIDE = "no window";

  private final List<Window> open = new CopyOnWriteArrayList<>();
  private final Map<Team, Integer> counts = new HashMap<>();

  /**
   * {@code number} counts the task's windows on that communicator, and so is alike on its ranks.
   */
  private record Window(Team team, int number, View whole) {
    boolean isClosed() {
      return whole.allocation().isClosed();
    }
  }

  synchronized void add(Team team, View whole) {
    open.removeIf(Window::isClosed);
    open.add(new Window(team, counts.merge(team, 1, Integer::sum), whole));
  }

  /** Adds to a call where its views lie, if any lies in a window of its communicator. */
  Call locate(Call call, Team team, View... views) {
    if (open.isEmpty()) {
      return call;
    }
    List<String> places = Stream.of(views).map(view -> placeOf(view, team)).toList();
    return places.stream().allMatch(OUTSIDE::equals) ? call : call.on(String.join(" and ", places));
  }

  /** By address, since borrowed memory may be a window's. */
  private String placeOf(View view, Team team) {
    for (Window window : open) {
      if (window.team == team && !window.isClosed() && window.whole.overlaps(view)) {
        return "byte %d of window %d".formatted(view.start() - window.whole.start(), window.number);
      }
    }
    return OUTSIDE;
  }
}
