package dev.lockstep.internal.spi;

import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Layout;
import dev.lockstep.internal.spi.math.Sparse;
import java.util.List;
import java.util.function.ObjLongConsumer;

/**
 * A backend's arithmetic for one task, with the meanings that {@link dev.lockstep.Matrix} gives.
 * Shapes, types and overlaps have been checked, and no target or factor is empty. Thread safe.
 *
 * <p>A method compiles and loads what it needs, so it is called without the device's lock. It
 * queues nothing itself, but returns a plan.
 */
public interface DeviceMath {
  /** What the task lends to its arithmetic. Loading waits for the calls made so far. */
  interface Resources {
    DeviceFunction kernel(KernelSource source);

    DeviceBlas blas();

    int warpSize();

    /** Returns the size that a plan's scratch memory should keep to. */
    long workspaceBytes();
  }

  /**
   * The work of one call. Each step is given the main stream and the address of the scratch memory,
   * and queues a few operations. A graph may run the steps many times.
   */
  record Plan(long scratchBytes, List<ObjLongConsumer<BackendStream>> steps) {
    public static Plan of(ObjLongConsumer<BackendStream> step) {
      return new Plan(0, List.of(step));
    }
  }

  Plan assign(Assignment assignment);

  /** Copies and converts, row by row. A sparse source is not transposed. */
  Plan copy(Layout source, Dense target);

  Plan gemm(double alpha, Dense a, Dense b, double beta, Dense c);

  Plan gemm(double alpha, Sparse a, Dense b, double beta, Dense c);

  Plan syrk(double alpha, Dense a, double beta, Dense c);

  Plan trsm(Dense triangle, boolean upper, Dense b);
}
