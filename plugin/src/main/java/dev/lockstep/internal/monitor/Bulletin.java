package dev.lockstep.internal.monitor;

import dev.lockstep.internal.observe.DeviceUse;
import dev.lockstep.internal.observe.RankReport;
import java.io.Serializable;
import java.util.List;

/**
 * What an executor tells the driver.
 *
 * @param failure empty if there is none
 */
public record Bulletin(
    String executor, List<DeviceUse> devices, List<RankReport> ranks, String failure)
    implements Serializable {}
