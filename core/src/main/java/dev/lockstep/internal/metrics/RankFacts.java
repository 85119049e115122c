package dev.lockstep.internal.metrics;

import java.io.Serializable;

/**
 * The description of a rank that does not change during its task. It is shown in the UI, so it must
 * hold no secret.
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
