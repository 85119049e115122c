package dev.lockstep.e2e;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.cpu.CpuBackend;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.internal.spi.comm.BackendComm;
import dev.lockstep.internal.spi.comm.CommFamily;
import java.lang.reflect.Proxy;
import java.util.Set;
import org.apache.spark.SparkEnv;

/**
 * A backend that takes GPUs from Spark and only reports which it got. Its collectives do nothing.
 */
public final class PretendGpuBackend implements Backend {
  static final String NAME = "pretend";

  public PretendGpuBackend() {}

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public boolean usesGpus() {
    return true;
  }

  @Override
  public int localGpus(Options options) {
    return 0;
  }

  @Override
  public String resolve(DeviceRequest request) {
    return request.address();
  }

  @Override
  public DeviceDriver open(String device, DeviceRequest request) {
    String gpu = SparkEnv.get().executorId() + ":" + device;
    DeviceInfo info = new DeviceInfo(gpu, gpu, "", NAME, Set.of(), 1, 1 << 20, 1 << 20, "");
    DeviceDriver memory = new CpuBackend().open(device, request);
    return (DeviceDriver)
        Proxy.newProxyInstance(
            DeviceDriver.class.getClassLoader(),
            new Class<?>[] {DeviceDriver.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "info" -> info;
                  case "family" -> idle(CommFamily.class);
                  default -> method.invoke(memory, arguments);
                });
  }

  private static <T> T idle(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getName().equals("connect") ? idle(BackendComm.class) : null));
  }

  /** So that {@code auto} never takes it. */
  @Override
  public boolean isExperimental() {
    return true;
  }
}
