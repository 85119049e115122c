package dev.lockstep.internal.launch;

import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.task.RankWaiter;
import org.jspecify.annotations.Nullable;

/**
 * The limit on calls that are queued in graphs, or behind one. NCCL hands such a call to its
 * network thread only when the stream reaches the graph. That thread ends with an abort, and if
 * more is then handed over than its queue holds, the abort hangs. The launcher's lock guards it.
 */
final class GraphBacklog {
  /** NCCL's queue holds 2,048 steps, and a call takes up to six for each channel. */
  private static final int MAX_CALLS = 16;

  private final RankWaiter waiter;
  private TrackedStream.@Nullable Point latestGraph;
  private int calls;

  GraphBacklog(RankWaiter waiter) {
    this.waiter = waiter;
  }

  /** Waits until there is room for calls that are in no graph. */
  void makeRoom(int count) {
    if (latestGraph != null) {
      makeRoomForGraph(count);
      calls += latestGraph == null ? 0 : count;
    }
  }

  /** Waits until there is room for a graph's calls. A graph with too many gets an idle stream. */
  void makeRoomForGraph(int count) {
    if (latestGraph != null && latestGraph.isVerified()) {
      clear();
    }
    if (calls + count > MAX_CALLS) {
      waiter.drain();
      clear();
    }
  }

  void addGraph(TrackedStream.Point point, int count) {
    latestGraph = point;
    calls += count;
  }

  private void clear() {
    latestGraph = null;
    calls = 0;
  }
}
