package dev.lockstep.internal.monitor;

import dev.lockstep.internal.metrics.DeviceUse;
import dev.lockstep.internal.metrics.RankReport;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * What an executor tells the driver.
 *
 * @param failures by stage, of those that no driver of ours watches
 */
public record MetricsUpdate(
    String executor, Memory memory, List<RankReport> ranks, Map<String, String> failures)
    implements Serializable {
  /** What an executor holds. The resident bytes include the spilled ones. */
  public record Memory(List<DeviceUse> devices, long resident, long spilled)
      implements Serializable {
    static final Memory NONE = new Memory(List.of(), 0, 0);
  }
}
