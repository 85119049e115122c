package dev.lockstep.internal.gpu.math;

import static dev.lockstep.internal.gpu.math.Launch.THREADS;
import static dev.lockstep.internal.gpu.math.Launch.lanesFor;

import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.DeviceMath.Plan;
import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Layout;
import dev.lockstep.internal.spi.math.Sparse;
import dev.lockstep.internal.util.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;

/** A GPU's {@link DeviceMath}, with its BLAS and this package's kernels. */
public final class GpuMath implements DeviceMath {
  /** The exact sums of more rows would have less than a double's precision. */
  private static final int MAX_SCATTER_ROWS = 1 << 22;

  private static final int EXACT_SUM_BYTES = 24;

  private final Resources resources;
  private final Kernels kernels;

  public GpuMath(Resources resources) {
    this.resources = resources;
    this.kernels = new Kernels(resources);
  }

  @Override
  public Plan assign(Assignment call) {
    DeviceFunction kernel = kernels.get(call);
    if (call.expression().terms() != null) {
      return new ReductionPlanner(kernel, call).plan();
    }
    return plan(
        Launch.over(kernel, call.target())
            .dense(call.target())
            .whole(call.rows(), call.columns())
            .flag(call.down())
            .whole(call.words()));
  }

  @Override
  public Plan copy(Layout source, Dense target) {
    if (source instanceof Sparse sparse) {
      DeviceFunction kernel = kernels.get("convertSparse", source.type(), target.type());
      return plan(Launch.of(kernel, (long) target.rows() * THREADS).sparse(sparse).dense(target));
    }
    DeviceFunction kernel = kernels.get("convertDense", source.type(), target.type());
    return plan(
        Launch.over(kernel, target)
            .dense((Dense) source)
            .dense(target)
            .whole(target.rows(), target.columns()));
  }

  @Override
  public Plan gemm(double alpha, Dense a, Dense b, double beta, Dense c) {
    DeviceBlas blas = resources.blas();
    return Plan.of((stream, scratch) -> blas.gemm(alpha, a, b, beta, c));
  }

  @Override
  public Plan gemm(double alpha, Sparse a, Dense b, double beta, Dense c) {
    if (a.transposed()) {
      return scatter(alpha, a.transpose(), b, beta, c);
    }
    return plan(
        Launch.of(kernels.get("sparseProduct", c.type()), (long) a.rows() * resources.warpSize())
            .sparse(a)
            .dense(b)
            .dense(c)
            .whole(c.columns(), lanesFor(c.columns(), resources.warpSize()))
            .real(alpha)
            .real(beta));
  }

  @Override
  public Plan syrk(double alpha, Dense a, double beta, Dense c) {
    DeviceBlas blas = resources.blas();
    return Plan.of((stream, scratch) -> blas.syrk(alpha, a, beta, c));
  }

  @Override
  public Plan trsm(Dense triangle, boolean upper, Dense b) {
    DeviceBlas blas = resources.blas();
    return Plan.of((stream, scratch) -> blas.trsm(triangle, upper, b));
  }

  /** Plans {@code alpha transpose(a) b + beta c}, in bands of c that fit in the workspace. */
  private Plan scatter(double alpha, Sparse a, Dense b, double beta, Dense c) {
    long rowBytes = (long) c.columns() * EXACT_SUM_BYTES;
    int band = (int) Math.min(c.rows(), Math.max(1, resources.workspaceBytes() / rowBytes));
    List<ObjLongConsumer<BackendStream>> steps = new ArrayList<>();
    for (int first = 0, count; first < c.rows(); first += count) {
      count = Math.min(band, c.rows() - first);
      Dense part = c.part(first, count, 0, c.columns());
      for (int row = 0, rows; row < a.rows(); row += rows) {
        rows = Math.min(MAX_SCATTER_ROWS, a.rows() - row);
        Dense factor = b.part(row, rows, 0, b.columns());
        steps.add(scatterStep(alpha, a.part(row, rows), first, factor, row == 0 ? beta : 1, part));
      }
    }
    return new Plan(band * rowBytes, steps);
  }

  private ObjLongConsumer<BackendStream> scatterStep(
      double alpha, Sparse a, int firstColumn, Dense b, double beta, Dense c) {
    DeviceFunction scatter = kernels.get("scatterProduct", c.type());
    DeviceFunction finish = kernels.get("finishProduct", c.type());
    long count = (long) c.rows() * c.columns();
    return (stream, sums) -> {
      stream.zero(sums, count * EXACT_SUM_BYTES);
      for (boolean adds : new boolean[] {false, true}) {
        Launch.of(scatter, (long) a.rows() * resources.warpSize())
            .sparse(a)
            .dense(b)
            .whole(c.columns(), lanesFor(c.columns(), resources.warpSize()), firstColumn, c.rows())
            .flag(adds)
            .whole(sums)
            .on(stream);
      }
      Launch.over(finish, c)
          .whole(sums)
          .dense(c)
          .whole(c.rows(), c.columns())
          .real(alpha)
          .real(beta)
          .on(stream);
    };
  }

  private static Plan plan(Launch launch) {
    return Plan.of((stream, scratch) -> launch.on(stream));
  }
}
