package dev.lockstep.internal.cpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Layout;
import dev.lockstep.internal.spi.math.Sparse;
import dev.lockstep.internal.util.OffHeap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/** The CPU backend's {@link DeviceMath}. A call is one operation of the stream, on one thread. */
public final class CpuMath implements DeviceMath {
  private final BiConsumer<BackendStream, Runnable> submit;

  /** The main stream runs one operation at a time, so all can share these. */
  private final Map<ElementType, DenseProducts> products = new ConcurrentHashMap<>();

  /** {@code submit} queues an operation on a stream. */
  public CpuMath(BiConsumer<BackendStream, Runnable> submit) {
    this.submit = submit;
  }

  @Override
  public Plan assign(Assignment assignment) {
    CpuExpression expression = CpuExpression.of(assignment);
    return plan(() -> expression.run(assignment));
  }

  @Override
  public Plan copy(Layout source, Dense target) {
    return plan(
        () -> {
          for (int row = 0; row < target.rows(); row++) {
            if (source instanceof Sparse sparse) {
              SparseRows.copyRow(sparse, target, row);
            } else {
              copyRow((Dense) source, target, row);
            }
          }
        });
  }

  @Override
  public Plan gemm(double alpha, Dense a, Dense b, double beta, Dense c) {
    DenseProducts dense = productsOf(c);
    return plan(() -> dense.multiply(alpha, a, b, beta, c, false));
  }

  @Override
  public Plan gemm(double alpha, Sparse a, Dense b, double beta, Dense c) {
    return a.transposed()
        ? plan(() -> SparseRows.multiplyTransposed(alpha, a.transpose(), b, beta, c))
        : plan(() -> SparseRows.multiply(alpha, a, b, beta, c));
  }

  @Override
  public Plan syrk(double alpha, Dense a, double beta, Dense c) {
    DenseProducts dense = productsOf(c);
    return plan(() -> dense.multiply(alpha, a, a.transpose(), beta, c, true));
  }

  @Override
  public Plan trsm(Dense triangle, boolean upper, Dense b) {
    DenseProducts dense = productsOf(b);
    return plan(() -> dense.solve(triangle, upper, b));
  }

  /** Loads BLAS and takes the heap now, since an operation on the stream must not throw. */
  private DenseProducts productsOf(Dense matrix) {
    return products.computeIfAbsent(matrix.type(), DenseProducts::new);
  }

  private Plan plan(Runnable operation) {
    return Plan.of((stream, scratch) -> submit.accept(stream, operation));
  }

  private static void copyRow(Dense source, Dense target, int row) {
    if (source.type() == target.type() && !source.transposed() && !target.transposed()) {
      OffHeap.copy(target.at(row, 0), source.at(row, 0), target.columns() * target.columnBytes());
      return;
    }
    for (int column = 0; column < target.columns(); column++) {
      Elements.convert(
          source.type(), source.at(row, column), target.type(), target.at(row, column));
    }
  }
}
