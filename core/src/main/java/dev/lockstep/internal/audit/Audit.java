package dev.lockstep.internal.audit;

import dev.lockstep.internal.net.ControlChannel;
import java.util.EnumSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Checks that ranks make the same calls, which no backend does. Each task writes a {@link Journal},
 * the control channel's thread sends that to rank 0 on each tick, and an {@link Auditor} there
 * compares. A call thus costs no round trip. The control channel's lock guards it.
 */
public final class Audit implements ControlChannel.Listener {
  static final String SILENT = "stopped answering: frozen, or cut off from the network";

  private final ControlChannel control;
  private final int size;
  private final IntFunction<String> nameOf;
  private final Auditor auditor;
  private volatile @Nullable Journal journal;

  public Audit(ControlChannel control, int size, IntFunction<String> nameOf) {
    this.control = control;
    this.size = size;
    this.nameOf = nameOf;
    this.auditor = new Auditor(control, size, nameOf);
  }

  /** Starts a task's journal, in place of the last task's. */
  public Journal open(String stage) {
    Journal opened = new Journal(control, stage, size == 1, nameOf);
    journal = opened;
    return opened;
  }

  /** Returns whether some rank of the latest stage has yet to return. */
  public boolean isBusy() {
    Journal current = journal;
    return size > 1 && current != null && !current.isFinished();
  }

  @Override
  public void onNote(int from, String text) {
    Note note = Note.decode(text);
    Journal current = journal;
    if (!EnumSet.of(Note.Kind.MATCHED, Note.Kind.REPORT, Note.Kind.FINISHED)
        .contains(note.kind())) {
      auditor.read(from, note);
    } else if (current != null) {
      current.read(note);
    }
  }

  @Override
  public void onTick() {
    Journal current = journal;
    if (current != null) {
      current.send(Note.Kind.CALLS);
    }
    auditor.check();
  }
}
