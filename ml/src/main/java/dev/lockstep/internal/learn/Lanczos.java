package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import dev.ludovic.netlib.arpack.ARPACK;
import dev.ludovic.netlib.blas.BLAS;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import org.netlib.util.doubleW;
import org.netlib.util.intW;

/**
 * Principal components of rows too wide for a covariance matrix. ARPACK runs on rank 0, and all
 * ranks multiply its vectors by the rows and their transpose.
 */
public record Lanczos(int k) implements Algorithm<Components> {
  private static final double TOLERANCE = 1e-11;
  private static final int MAX_RESTARTS = 1000;
  private static final int SPARE_VECTORS = 20;

  /** ARPACK keeps its state in static variables. */
  private static final ReentrantLock ARPACK_STATE = new ReentrantLock();

  @Override
  public Components fit(Table table) {
    Heap.require((4L * k + SPARE_VECTORS + 16) * table.features(), "PCA with k = " + k);
    Moments moments = Moments.of(table);
    if (table.comm().rank() > 0) {
      while (multiply(table, moments, new double[0]).length > 0) {}
      return new Components(new double[0], new double[0]);
    }
    List<Components.Pair> leading;
    ARPACK_STATE.lock();
    try {
      leading = leading(table.features(), vector -> multiply(table, moments, vector));
    } finally {
      ARPACK_STATE.unlock();
    }
    double[] unused = multiply(table, moments, new double[0]);
    return Components.of(leading, Arrays.stream(moments.spread()).sum());
  }

  /**
   * One start finds only one vector of an eigenvalue that repeats, as those of equally frequent
   * categories do. So it searches what is left, until that has nothing better.
   */
  private List<Components.Pair> leading(int d, UnaryOperator<double[]> matrix) {
    List<Components.Pair> found = new ArrayList<>(search(d, k, matrix, 0));
    while (true) {
      found.sort(Comparator.comparingDouble(pair -> -pair.value()));
      // The vectors so far get the eigenvalue 0 here. The shift keeps the matrix from vanishing.
      double top = Math.max(found.get(0).value(), Double.MIN_NORMAL);
      UnaryOperator<double[]> rest =
          vector -> {
            double[] product = matrix.apply(vector);
            BLAS.getInstance().daxpy(d, top, vector, 1, product, 1);
            for (Components.Pair pair : found) {
              double along = BLAS.getInstance().ddot(d, pair.vector(), 1, vector, 1);
              BLAS.getInstance().daxpy(d, -pair.value() * along, pair.vector(), 1, product, 1);
            }
            return product;
          };
      Components.Pair next = search(d, 1, rest, found.size()).get(0);
      if (next.value() - top <= found.get(k - 1).value() + 100 * TOLERANCE * top) {
        return found.subList(0, k);
      }
      found.add(new Components.Pair(next.value() - top, next.vector()));
    }
  }

  private static List<Components.Pair> search(
      int d, int count, UnaryOperator<double[]> matrix, long seed) {
    int basis = Math.min(d, Math.max(2 * count, count + SPARE_VECTORS));
    double[] start = new Random(seed).doubles(d, -1, 1).toArray();
    double[] vectors = new double[Math.multiplyExact(d, basis)];
    double[] exchange = new double[3 * d];
    double[] work = new double[basis * (basis + 8)];
    int[] control = {1, 0, MAX_RESTARTS, 0, 0, 0, 1, 0, 0, 0, 0};
    int[] pointers = new int[11];
    doubleW tolerance = new doubleW(TOLERANCE);
    intW request = new intW(0);
    intW info = new intW(1); // Takes our start, so that results repeat.
    ARPACK arpack = ARPACK.getInstance();
    while (true) {
      arpack.dsaupd(
          request,
          "I",
          d,
          "LA",
          count,
          tolerance,
          start,
          basis,
          vectors,
          d,
          control,
          pointers,
          exchange,
          work,
          work.length,
          info);
      if (Math.abs(request.val) != 1) {
        break;
      }
      double[] vector = Arrays.copyOfRange(exchange, pointers[0] - 1, pointers[0] - 1 + d);
      System.arraycopy(matrix.apply(vector), 0, exchange, pointers[1] - 1, d);
    }
    Components.check("dsaupd", info);
    double[] values = new double[count];
    double[] found = new double[d * count];
    arpack.dseupd(
        true,
        "A",
        new boolean[basis],
        values,
        found,
        d,
        0,
        "I",
        d,
        "LA",
        new intW(count),
        TOLERANCE,
        start,
        basis,
        vectors,
        d,
        control,
        pointers,
        exchange,
        work,
        work.length,
        info);
    Components.check("dseupd", info);
    return Components.descending(values, found, d, count);
  }

  /** Multiplies rank 0's vector by the centred Gram matrix. An empty one ends the others' loop. */
  private static double[] multiply(Table table, Moments moments, double[] own) {
    double[] vector = table.fromRoot(() -> own);
    int d = vector.length;
    if (d == 0) {
      return vector;
    }
    double offset = -BLAS.getInstance().ddot(d, vector, 1, moments.mean(), 1);
    double[] totals = table.accumulate(new Scorer(Rule.PROJECTION, vector, offset));
    BLAS.getInstance().daxpy(d, -totals[d], moments.mean(), 1, totals, 1);
    return totals;
  }
}
