package dev.lockstep.internal.audit;

import dev.lockstep.internal.Failure;
import dev.lockstep.internal.net.ControlChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Rank 0's side: it keeps a {@link Ledger} for each stage. The control channel's lock guards it.
 */
final class Auditor {
  private final ControlChannel control;
  private final int size;
  private final IntFunction<String> nameOf;

  /** A rank's last word on one stage can arrive after another's first on the next. */
  private final Map<String, Books> stages = new HashMap<>();

  private static final class Books {
    final Ledger ledger;

    /** By rank, the numbers of matched calls that it waits to hear of. */
    final Map<Integer, NavigableSet<Long>> waiting = new HashMap<>();

    boolean unchecked;
    boolean ending;

    Books(int size) {
      ledger = new Ledger(size);
    }
  }

  Auditor(ControlChannel control, int size, IntFunction<String> nameOf) {
    this.control = control;
    this.size = size;
    this.nameOf = nameOf;
  }

  void read(int rank, Note note) {
    Books books = stages.computeIfAbsent(note.stage(), stage -> new Books(size));
    Ledger ledger = books.ledger;
    note.addStepsTo(ledger, rank);
    ledger.match(rank);
    books.unchecked = true;
    if (note.kind() == Note.Kind.RETURNED) {
      ledger.markReturned(rank);
      if (!books.ending) {
        // A rank that has returned may take the communicator with it when its executor goes. From
        // now on all hear of their matches unasked, so that they can end without it.
        books.ending = true;
        IntStream.range(0, size).forEach(each -> await(books, each));
      }
    }
    if (books.ending || note.kind() == Note.Kind.CONFIRM) {
      await(books, rank);
    }
    if (note.kind() == Note.Kind.ASK) {
      tell(rank, Note.Kind.REPORT, note.stage(), report(ledger));
    }
    books.waiting.forEach(
        (waiter, targets) -> {
          long matched = ledger.matchedCalls(waiter);
          if (targets.first() <= matched) {
            targets.headSet(matched, true).clear();
            tell(waiter, Note.Kind.MATCHED, note.stage(), Long.toString(matched));
          }
        });
    books.waiting.values().removeIf(Set::isEmpty);
    if (ledger.isFinished()) {
      stages.remove(note.stage());
      IntStream.range(0, size).forEach(each -> tell(each, Note.Kind.FINISHED, note.stage(), ""));
    }
  }

  private static void await(Books books, int rank) {
    books.waiting.computeIfAbsent(rank, none -> new TreeSet<>()).add(books.ledger.calls(rank));
  }

  /** Runs on a tick, not for each note, as its cost grows with the square of the ranks. */
  void check() {
    for (Books books : stages.values()) {
      if (books.unchecked && books.ledger.isStuck()) {
        control.fail(
            new Failure(
                Failure.Kind.ERROR,
                "The ranks made different calls. %s %s"
                    .formatted(
                        report(books.ledger),
                        books.ledger.awaitsTransfer()
                            ? "Each send needs a receive of its type and length, and ranks that"
                                + " send to each other must do so in a group()."
                            : "Every rank must make the same collective calls in the same"
                                + " order.")));
      }
      books.unchecked = false;
    }
  }

  private String report(Ledger ledger) {
    List<Position> positions = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      positions.add(
          control.isSilent(rank)
              ? new Position("has", "have", Audit.SILENT)
              : ledger.position(rank));
    }
    return Position.report(positions, nameOf);
  }

  private void tell(int rank, Note.Kind kind, String stage, String body) {
    control.tell(rank, new Note(kind, stage, body).encode());
  }
}
