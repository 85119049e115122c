package dev.lockstep.internal.cpu;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceRequest;

/** The backend for hosts without GPUs: collectives over off-heap memory and TCP. */
public final class CpuBackend implements Backend {
  @Override
  public String name() {
    return "cpu";
  }

  @Override
  public boolean usesGpus() {
    return false;
  }

  @Override
  public int localGpus(Options options) {
    return 0;
  }

  @Override
  public String resolve(DeviceRequest request) {
    return "host";
  }

  @Override
  public DeviceDriver open(String device, DeviceRequest request) {
    return new CpuDriver();
  }
}
