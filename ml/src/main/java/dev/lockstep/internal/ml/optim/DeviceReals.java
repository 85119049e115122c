package dev.lockstep.internal.ml.optim;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import java.util.ArrayList;
import java.util.List;

/** The matrices of one solver on a device, which are freed together. Not thread safe. */
final class DeviceReals implements AutoCloseable {
  private final Device device;
  private final List<DeviceBuffer> buffers = new ArrayList<>();

  DeviceReals(Device device) {
    this.device = device;
  }

  Matrix zeros(int rows, int columns) {
    return own(device.allocate(ElementType.FLOAT64, (long) rows * columns)).asMatrix(rows, columns);
  }

  Matrix column(double... values) {
    return own(device.upload(values)).asMatrix(values.length, 1);
  }

  @Override
  public void close() {
    buffers.forEach(DeviceBuffer::close);
  }

  private DeviceBuffer own(DeviceBuffer buffer) {
    buffers.add(buffer);
    return buffer;
  }
}
