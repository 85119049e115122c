package dev.lockstep.internal.metrics;

import java.io.Serializable;

/**
 * What does not change during a rank's task. It is shown to people, so it has no secret.
 *
 * @param communicator the stage attempt that built it
 * @param options those that differ from their defaults
 * @param traceFile empty unless it traces
 */
public record RankFacts(
    String communicator,
    String stage,
    int rank,
    int size,
    String executor,
    String host,
    String device,
    String library,
    String options,
    String traceFile)
    implements Serializable {
  public boolean traces() {
    return !traceFile.isEmpty();
  }
}
