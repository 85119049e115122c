package dev.lockstep.internal.monitor;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.lockstep.internal.spark.shim.ui.HistoryServerPlugin;

/** The tab in Spark's history server, which finds this class if the jar is on its class path. */
public final class HistoryTab extends HistoryServerPlugin {
  /** For {@link java.util.ServiceLoader}. */
  public HistoryTab() {}

  @Override
  protected String render(String json) {
    try {
      return Page.of(Snapshot.parse(json));
    } catch (JsonProcessingException | RuntimeException e) {
      return Html.of("<p>Lockstep's entry in this event log is damaged: %s</p>", e).markup();
    }
  }
}
