package dev.lockstep.internal.ml.score;

import static dev.lockstep.ElementType.FLOAT64;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Matrix;
import org.apache.spark.ml.linalg.DenseMatrix;

/** The product on a device. It is only a {@code gemm}, so no kernel has to be compiled. */
final class DeviceProduct implements Product {
  private final Device device;
  private final DeviceBuffer values;

  /** Has a column for each output. */
  private final Matrix weights;

  DeviceProduct(Device device, DenseMatrix weights) {
    this.device = device;
    this.values = device.upload(weights.values());
    this.weights =
        weights.isTransposed()
            ? values.asMatrix(weights.numRows(), weights.numCols()).transpose()
            : values.asMatrix(weights.numCols(), weights.numRows());
  }

  @Override
  public void multiply(double[] rows, int count, double[] products) {
    try (DeviceBuffer input = device.upload(rows);
        DeviceBuffer output = device.allocate(FLOAT64, products.length)) {
      firstRows(output, count, weights.columns())
          .gemm(firstRows(input, count, weights.rows()), weights);
      output.copyTo(products);
    }
  }

  private static Matrix firstRows(DeviceBuffer buffer, int count, int columns) {
    return buffer.view(0, (long) count * columns).asMatrix(count, columns);
  }

  @Override
  public void close() {
    values.close();
  }
}
