package dev.lockstep.internal.launch;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Graph;
import dev.lockstep.GroupedCalls;
import dev.lockstep.internal.buffer.GraphRecorder;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.spi.comm.BackendGraph;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The implementation of {@code Communicator.capture}, with a task's open graphs. Thread safe. */
public final class GraphCapturer {
  private final TaskDevice device;
  private final RankContext context;
  private final CollectiveLauncher launcher;

  /** Guarded by the device's lock. */
  private final Set<TaskGraph> open = new HashSet<>();

  /** How many graphs have had collectives on each communicator. The launcher's lock guards it. */
  private final Map<CommHandle, Integer> counts = new HashMap<>();

  GraphCapturer(TaskDevice device, CollectiveLauncher launcher) {
    this.device = device;
    this.context = device.context();
    this.launcher = launcher;
  }

  public Graph capture(GroupedCalls calls) {
    requireNonNull(calls, "The calls to capture are null.");
    context.checkActive();
    launcher.checkMayWait("capture()");
    GraphRecorder.Recording recording = new GraphRecorder.Recording(context.main());
    try {
      device.graphs().record(recording, () -> CollectiveLauncher.make("The captured calls", calls));
      return launcher.runExclusively("capture", () -> build(recording));
    } catch (RuntimeException | Error e) {
      synchronized (context.lock()) {
        Cleanup.after(e, recording::release);
      }
      throw e;
    }
  }

  /** Closes what the task left open. The caller holds the device's lock. */
  public void closeAll() {
    Cleanup.all(open.stream().<Runnable>map(graph -> graph::close).toList());
  }

  private TaskGraph build(GraphRecorder.Recording recording) {
    context.lockAndRun(recording::checkAvailable);
    List<GraphRecorder.Step> steps = recording.steps();
    List<CallBatch> batches = agree(steps);
    Runnable queueAll =
        () -> steps.forEach(step -> step.body().accept(context.main().backendStream()));
    // CUDA may load code while it makes a graph, which blocks until the device is idle.
    return context
        .waiter()
        .lockWhenIdleAndGet(
            () -> {
              BackendGraph backendGraph =
                  launcher.checksEachCall()
                      ? null
                      : context.cachedComm().family().capture(queueAll);
              TaskGraph graph =
                  new TaskGraph(device, launcher, recording, batches, backendGraph, open::remove);
              open.add(graph);
              return graph;
            });
  }

  /**
   * Waits until the peers have captured the same calls, since capturing them may connect the ranks.
   * It returns the calls as each launch will log them.
   */
  private List<CallBatch> agree(List<GraphRecorder.Step> steps) {
    Map<CommHandle, Integer> numbers = new HashMap<>();
    List<CallBatch> launched = new ArrayList<>();
    for (GraphRecorder.Step step : steps) {
      if (step.what() instanceof CallBatch batch) {
        int number =
            batch.isTransfer()
                ? 0
                : numbers.computeIfAbsent(
                    batch.handle(), handle -> counts.merge(handle, 1, Integer::sum));
        launcher.announce(batch.inGraph(new Call.InGraph(number, false)));
        launched.add(batch.inGraph(new Call.InGraph(number, true)));
      }
    }
    if (!launched.isEmpty()) {
      context.waiter().awaitMatched();
    }
    return launched;
  }
}
