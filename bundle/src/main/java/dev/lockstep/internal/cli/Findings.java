package dev.lockstep.internal.cli;

import dev.lockstep.LockstepException;
import java.io.PrintStream;
import java.util.function.Supplier;

/** Prints what the doctor finds, and counts the faults. Each message has its own fix. */
final class Findings {
  private final PrintStream out;
  private int faults;

  Findings(PrintStream out) {
    this.out = out;
  }

  void section(String title) {
    out.println(title);
  }

  void ok(String fact) {
    out.println("  ok     " + fact);
  }

  /** For what works, but perhaps not as was meant. */
  void note(String advice) {
    out.println("  note   " + advice);
  }

  void fault(String problemAndFix) {
    faults++;
    out.println("  FAULT  " + problemAndFix);
  }

  /** Runs a check that returns a fact, or throws a fault. */
  boolean check(Supplier<String> check) {
    try {
      ok(check.get());
      return true;
    } catch (LockstepException | IllegalArgumentException e) {
      fault(String.valueOf(e.getMessage()));
      return false;
    }
  }

  /** Returns the exit status. */
  int end() {
    out.println(faults == 0 ? "No faults." : faults + " fault(s).");
    return faults == 0 ? 0 : 1;
  }
}
