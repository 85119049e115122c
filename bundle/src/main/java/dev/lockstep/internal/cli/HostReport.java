package dev.lockstep.internal.cli;

import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.internal.util.Units;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * The platform, libraries and GPUs of one executor, as {@code doctor} finds them.
 *
 * @param backend for its GPUs
 * @param gpus how many its host has for it, if it also has the libraries
 * @param library what all executors must have alike; empty if it cannot be loaded
 * @param problem why it cannot use a GPU; empty if it can
 */
record HostReport(
    String platform, String backend, int gpus, List<String> facts, String library, String problem)
    implements Serializable {
  /** Runs on the executor. */
  static String take(String executor, List<DeviceRequest> devices) {
    DeviceRequest first = devices.get(0);
    Backend gpu = Backends.forGpus(first.options());
    List<String> facts = new ArrayList<>();
    String library = "";
    String problem = "";
    int gpus = gpu.localGpus(first.options());
    try {
      if (gpus > 0) {
        gpu.recordTransports();
      }
      for (DeviceRequest request : devices) {
        DeviceDriver driver = gpu.open(gpu.resolve(request), request);
        try {
          DeviceInfo info = driver.info();
          library = info.library();
          facts.add(
              "%s, %s, %s free of %s"
                  .formatted(
                      info.name(),
                      info.uuid(),
                      Units.size(driver.freeBytes()),
                      Units.size(info.totalBytes())));
        } finally {
          driver.close();
        }
      }
      facts.add(library);
      facts.addAll(gpu.describe(first));
    } catch (BackendException e) {
      problem = String.valueOf(e.getMessage());
    }
    String platform =
        "Executor %s on %s: Java %s, %s %s"
            .formatted(
                executor,
                first.host(),
                Runtime.version(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"));
    return Json.write(new HostReport(platform, gpu.name(), gpus, facts, library, problem));
  }
}
