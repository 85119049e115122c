package dev.lockstep.internal.buffer;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.task.RankContext;
import java.util.List;
import java.util.function.Supplier;

/**
 * The device's {@link DeviceBlas} for one task. It takes views in place of addresses, and runs on
 * the main stream.
 */
public final class TaskBlas {
  private final TaskDevice device;
  private final DeviceBlas blas;

  /** Loads the library, or finds it from an earlier job. */
  public TaskBlas(Device device) {
    this.device = (TaskDevice) device;
    RankContext context = this.device.context();
    DeviceContext deviceContext = context.deviceContext();
    Supplier<DeviceBlas> open;
    try {
      open = deviceContext.driver().blas();
    } catch (BackendException e) {
      throw context.spec().explain(e);
    }
    this.blas = context.waiter().lockWhenIdleAndGet(() -> deviceContext.blas(open));
  }

  public void multiply(int m, int n, int k, DeviceView a, DeviceView b, DeviceView c) {
    List<TaskView> views = List.of(matrix(a, m, k), matrix(b, k, n), matrix(c, m, n));
    submit(views, () -> blas.multiply(m, n, k, start(a), start(b), start(c)));
  }

  public void addProduct(int m, int n, int k, DeviceView a, DeviceView b, DeviceView c) {
    List<TaskView> views = List.of(matrix(a, m, k), matrix(b, n, k), matrix(c, m, n));
    submit(views, () -> blas.addProduct(m, n, k, start(a), start(b), start(c)));
  }

  public void addGram(int n, int k, DeviceView a, DeviceView c) {
    submit(List.of(matrix(a, n, k), matrix(c, n, n)), () -> blas.addGram(n, k, start(a), start(c)));
  }

  public void solve(int n, int k, DeviceView u, DeviceView a) {
    submit(List.of(matrix(u, n, n), matrix(a, n, k)), () -> blas.solve(n, k, start(u), start(a)));
  }

  /** Returns the start of a view as a matrix, and throws if the view is too short. */
  private TaskView matrix(DeviceView view, int rows, int columns) {
    return device.own(view.view(0, (long) rows * columns));
  }

  private long start(DeviceView view) {
    return device.own(view).start();
  }

  private void submit(List<TaskView> views, Runnable call) {
    RankContext context = device.context();
    TrackedStream.Point unused =
        device.lockAndEnqueue(context.main(), views, "BLAS", backendStream -> call.run());
  }
}
