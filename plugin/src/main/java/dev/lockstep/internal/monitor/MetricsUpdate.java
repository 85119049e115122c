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
    String executor, List<DeviceUse> devices, List<RankReport> ranks, Map<String, String> failures)
    implements Serializable {}
