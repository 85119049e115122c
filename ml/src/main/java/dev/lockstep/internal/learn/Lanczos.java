package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import dev.ludovic.netlib.arpack.ARPACK;
import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.locks.ReentrantLock;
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
    Moments moments = Moments.of(table);
    if (table.comm().rank() > 0) {
      while (multiply(table, moments, new double[0]).length > 0) {}
      return new Components(new double[0], new double[0]);
    }
    Components components;
    ARPACK_STATE.lock();
    try {
      components = iterate(table, moments);
    } finally {
      ARPACK_STATE.unlock();
    }
    double[] unused = multiply(table, moments, new double[0]);
    return components;
  }

  private Components iterate(Table table, Moments moments) {
    int d = table.features();
    int basis = Math.min(d, Math.max(2 * k, k + SPARE_VECTORS));
    double[] start = new Random(0).doubles(d, -1, 1).toArray();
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
          k,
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
      System.arraycopy(multiply(table, moments, vector), 0, exchange, pointers[1] - 1, d);
    }
    Components.check("dsaupd", info);
    double[] values = new double[k];
    double[] found = new double[d * k];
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
        new intW(k),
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
    return Components.descending(values, found, k, d, k, Arrays.stream(moments.spread()).sum());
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
