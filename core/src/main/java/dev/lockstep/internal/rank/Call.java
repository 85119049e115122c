package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;

/**
 * One collective call, as every rank must make it.
 *
 * @param number from 1 in each task
 * @param detail the reduction or the root
 */
record Call(long number, String operation, long count, ElementType type, Object detail) {
  static final String BARRIER = "barrier";

  /** The same on every JVM, which an enum's own hash code is not. */
  long fingerprint() {
    long hash = operation.hashCode();
    hash = hash * 1_000_003 + count;
    hash = hash * 1_000_003 + type.name().hashCode();
    return hash * 1_000_003
        + (detail instanceof ReduceOp op ? op.name().hashCode() : detail.hashCode());
  }

  @Override
  public String toString() {
    if (operation.equals(BARRIER)) {
      return "call %d, barrier".formatted(number);
    }
    return "call %d, %s of %d %s %s"
        .formatted(
            number,
            operation,
            count,
            type,
            (detail instanceof ReduceOp ? "by " : "from rank ") + detail);
  }
}
