package dev.lockstep.benchmarks;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.INT64;

import dev.lockstep.Device;
import dev.lockstep.Matrix;
import dev.lockstep.barrier.Lockstep;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Times arithmetic in float32, as {@code torch_arithmetic.py} does. Each figure is the time for a
 * call when many are made in a row and then waited for.
 *
 * <p>Arguments: the ranks, and then for each case rows:columns:calls in a row.
 */
public final class ArithmeticCalls {
  private static final int WARM_UPS = 5;
  private static final int TIMINGS = 5;

  private ArithmeticCalls() {}

  public static void main(String[] args) {
    int ranks = Integer.parseInt(args[0]);
    try (JavaSparkContext spark =
        new JavaSparkContext(new SparkConf().setAppName("Lockstep ArithmeticCalls"))) {
      for (String shape : Arrays.copyOfRange(args, 1, args.length)) {
        int[] sizes = Arrays.stream(shape.split(":")).mapToInt(Integer::parseInt).toArray();
        Lockstep.on(spark.parallelize(List.<Integer>of(), ranks))
            .ranks(ranks)
            .run((comm, rows) -> time(comm.device(), sizes[0], sizes[1], sizes[2]))
            .get(0)
            .forEach((name, time) -> Report.print(sizes[0] + "x" + sizes[1] + "/" + name, time));
      }
    }
  }

  private static Map<String, Double> time(Device device, int rows, int columns, int count) {
    Matrix x = device.matrix(FLOAT32, rows, columns);
    Matrix y = device.matrix(FLOAT32, rows, columns);
    Matrix square = device.matrix(FLOAT32, columns, columns);
    Matrix row = device.matrix(FLOAT32, 1, columns);
    Matrix column = device.matrix(FLOAT32, rows, 1);
    Matrix places = device.matrix(INT64, rows, 1);
    Matrix number = device.matrix(FLOAT32, 1, 1);
    List.of(x, square, row).forEach(matrix -> matrix.assign("() -> random(1) - 0.5"));

    Map<String, Runnable> calls = new LinkedHashMap<>();
    calls.put("gemm", () -> y.gemm(x, square));
    calls.put("gemv", () -> column.gemv(1, x, row, 0));
    calls.put("axpy", () -> y.axpy(0.5, x));
    calls.put("bias-and-relu", () -> y.assign("(x, bias) -> max(x + bias, 0)", x, row));
    calls.put("row-sums", () -> column.assign("x -> sum(x)", x));
    calls.put("row-argmin", () -> places.assign("x -> argmin(x)", x));
    calls.put("column-sums", () -> row.assign("x -> sum(x)", x));
    calls.put("sum", () -> number.assign("x -> sum(x)", x));

    Map<String, Double> micros = new LinkedHashMap<>();
    calls.forEach(
        (name, call) -> {
          long[] nanos = new long[TIMINGS];
          for (int timing = -WARM_UPS; timing < TIMINGS; timing++) {
            long start = System.nanoTime();
            for (int i = 0; i < count; i++) {
              call.run();
            }
            double[] unused = number.toDoubleArray(); // It waits for all earlier calls.
            nanos[Math.max(0, timing)] = (System.nanoTime() - start) / count;
          }
          micros.put(name, Report.medianMicros(nanos));
        });
    return micros;
  }
}
