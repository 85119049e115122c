package dev.lockstep.internal.callcheck;

import dev.lockstep.internal.net.ControlChannel;
import java.util.EnumSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The check that all ranks make the same calls, which NCCL does not do. Each task writes a {@link
 * CallLog}, the control channel's thread sends that to rank 0 on each tick, and the {@link
 * CallCoordinator} there compares the logs. A call thus costs no round trip. The control channel's
 * lock guards it.
 */
public final class CallChecker implements ControlChannel.Listener {
  static final String SILENT = "stopped answering: frozen, or cut off from the network";

  private final ControlChannel control;
  private final int size;
  private final IntFunction<String> nameOf;
  private final CallCoordinator coordinator;
  private volatile @Nullable CallLog callLog;

  public CallChecker(ControlChannel control, int size, IntFunction<String> nameOf) {
    this.control = control;
    this.size = size;
    this.nameOf = nameOf;
    this.coordinator = new CallCoordinator(control, size, nameOf);
  }

  /** Starts a task's call log, in place of the last task's. */
  public CallLog open(String stage) {
    CallLog opened = new CallLog(control, stage, size == 1, nameOf);
    callLog = opened;
    return opened;
  }

  /** Returns whether some rank of the latest stage has yet to return. */
  public boolean isBusy() {
    CallLog current = callLog;
    return size > 1 && current != null && !current.isFinished();
  }

  @Override
  public void onText(int from, String text) {
    CheckMessage message = CheckMessage.decode(text);
    CallLog current = callLog;
    if (!EnumSet.of(CheckMessage.Kind.MATCHED, CheckMessage.Kind.REPORT, CheckMessage.Kind.FINISHED)
        .contains(message.kind())) {
      coordinator.read(from, message);
    } else if (current != null) {
      current.read(message);
    }
  }

  @Override
  public void onTick() {
    CallLog current = callLog;
    if (current != null) {
      current.send(CheckMessage.Kind.CALLS);
    }
    coordinator.check();
  }
}
