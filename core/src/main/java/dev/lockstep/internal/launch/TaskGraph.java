package dev.lockstep.internal.launch;

import dev.lockstep.Graph;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.GraphRecorder;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskWork;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.NumberedCall;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.comm.BackendGraph;
import dev.lockstep.internal.task.RankContext;
import dev.lockstep.internal.util.Cleanup;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The {@link Graph} of a task. Each launch logs the graph's calls, as if they were made anew. */
final class TaskGraph implements Graph {
  private final TaskDevice device;
  private final RankContext context;
  private final CollectiveLauncher launcher;
  private final GraphRecorder.Recording recording;
  private final List<CallBatch> batches;
  private final List<CollectiveOp> ops;
  private final @Nullable BackendGraph backendGraph;
  private final Consumer<TaskGraph> onClose;
  private final List<List<Call>> logSteps;
  private final int calls;

  /** How many of its calls NCCL makes between ranks. */
  private final int ncclCalls;

  /** Guarded by the device's lock. */
  private boolean closed;

  /** The name of a launch in an error. */
  private record Launch(@Nullable NumberedCall first) {
    @Override
    public String toString() {
      return first == null ? "a graph" : "a graph that starts with " + first;
    }
  }

  /**
   * @param batches the calls among the recording's steps, in their order
   * @param backendGraph null if the options need a check between one call and the next
   */
  TaskGraph(
      TaskDevice device,
      CollectiveLauncher launcher,
      GraphRecorder.Recording recording,
      List<CallBatch> batches,
      @Nullable BackendGraph backendGraph,
      Consumer<TaskGraph> onClose) {
    this.device = device;
    this.context = device.context();
    this.launcher = launcher;
    this.recording = recording;
    this.batches = batches;
    this.ops = batches.stream().flatMap(batch -> batch.ops().stream()).toList();
    this.backendGraph = backendGraph;
    this.onClose = onClose;
    this.logSteps = batches.stream().flatMap(batch -> batch.logSteps().stream()).toList();
    this.calls = logSteps.stream().mapToInt(List::size).sum();
    this.ncclCalls =
        batches.stream()
            .filter(batch -> context.spec().backend().usesGpus() && batch.handle().size() > 1)
            .mapToInt(batch -> batch.ops().size())
            .sum();
  }

  @Override
  public Work launch() {
    return launcher.runExclusively(
        "A graph's launch",
        () -> backendGraph == null ? launchEachStep() : launchWhole(backendGraph));
  }

  /** Must work on a failed communicator too, since try-with-resources calls it then. */
  @Override
  public void close() {
    synchronized (context.lock()) {
      if (!closed) {
        closed = true;
        onClose.accept(this);
        Cleanup.all(
            () -> {
              if (backendGraph != null) {
                context.failures().failOnError(backendGraph::close);
              }
            },
            recording::release);
      }
    }
  }

  private Work launchWhole(BackendGraph whole) {
    context.waiter().makeRoom(context.main());
    if (ncclCalls > 0) {
      launcher.graphBacklog().makeRoomForGraph(ncclCalls);
    }
    Launch what =
        context.lockAndGet(
            () -> {
              checkOpen();
              return new Launch(calls == 0 ? null : context.callLog().recordAll(logSteps, calls));
            });
    launcher.meet(ops, what);
    return context.lockAndGet(
        () -> {
          checkOpen();
          long since = context.metrics().now();
          TrackedStream.Point point =
              device.enqueueLocked(
                  context.main(),
                  recording.buffers(),
                  "graph",
                  backendStream -> whole.launch(context.policy(), what));
          if (ncclCalls > 0) {
            launcher.graphBacklog().addGraph(point, ncclCalls);
          }
          for (CallBatch batch : batches) {
            launcher.meter().count(batch, point, since);
          }
          return new TaskWork(device).launched(point, what);
        });
  }

  private Work launchEachStep() {
    context.lockAndRun(this::checkOpen);
    Iterator<CallBatch> remaining = batches.iterator();
    for (GraphRecorder.Step step : recording.steps()) {
      if (step.what() instanceof CallBatch) {
        launcher.launchAgain(remaining.next());
      } else {
        context.waiter().makeRoom(context.main());
        context.lockAndRun(
            () -> device.enqueueLocked(context.main(), step.views(), step.what(), step.body()));
      }
    }
    return new TaskWork(device).launched(context.main().latest(), new Launch(null));
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException(
          "The graph is closed. Close a graph only after its last launch.");
    }
    recording.checkAvailable();
  }
}
