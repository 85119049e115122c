package dev.lockstep.internal.metrics;

import java.io.Serializable;

/** The sums over some calls of one operation. */
public record Totals(long calls, long bytes, long nanos) implements Serializable {
  public static final Totals NONE = new Totals(0, 0, 0);

  public Totals plus(Totals other) {
    return new Totals(calls + other.calls, bytes + other.bytes, nanos + other.nanos);
  }

  public double bytesPerSecond() {
    return nanos == 0 ? 0 : bytes * 1e9 / nanos;
  }
}
