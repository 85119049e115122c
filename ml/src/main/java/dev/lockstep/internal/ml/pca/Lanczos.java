package dev.lockstep.internal.ml.pca;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Moments;
import dev.lockstep.internal.ml.train.PassCoordinator;
import dev.ludovic.netlib.arpack.ARPACK;
import dev.ludovic.netlib.blas.BLAS;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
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

  private static final long WAIT_MILLIS = 100;

  /** ARPACK keeps a search's state in static variables, so a JVM's fits take turns. */
  private static final ReentrantLock ARPACK_STATE = new ReentrantLock(true);

  @Override
  public Footprint footprint(RowStats stats) {
    double d = stats.features();
    double basis = Math.min(d, Math.max(2.0 * k, (double) k + SPARE_VECTORS));
    double result = HeapBudget.arrays(1, d * k);
    // The moments; a vector, its three copies and the sums; ARPACK's start and exchange.
    double vectors = HeapBudget.arrays(11, d);
    return new Footprint(
        "PCA of %d features with k = %d".formatted(stats.features(), k),
        "use fewer features or a smaller k",
        Math.max(d, basis + 8) * basis,
        d + 2,
        1,
        vectors
            + HeapBudget.arrays(1, d * basis)
            + HeapBudget.arrays(1, basis * (basis + 8))
            + result
            + HeapBudget.arrays(k, d),
        Moments.bytes(d),
        result,
        0);
  }

  @Override
  public Optional<Components> fit(FitContext context) {
    int d = context.features();
    Moments moments = Moments.of(context);
    PassCoordinator.Pass pass = context.projection();
    return PassCoordinator.solve(
            context.comm(),
            List.of(pass),
            coordinator ->
                inTurn(
                    coordinator,
                    () -> leading(d, vector -> multiply(coordinator, pass, moments, vector))))
        .map(pairs -> Components.of(d, k, pairs::get, Arrays.stream(moments.spread()).sum()));
  }

  /**
   * Runs a search once no other fit in this JVM uses ARPACK. That fit can take any time, so this
   * one's peers are told to keep waiting. Spark's kill comes as an interrupt.
   */
  private static <R> R inTurn(PassCoordinator coordinator, Supplier<R> search) {
    try {
      while (!ARPACK_STATE.tryLock(WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
        coordinator.keepWaiting();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LockstepException(
          "Rank 0 was interrupted while waiting for another PCA on its executor.", e);
    }
    try {
      return search.get();
    } finally {
      ARPACK_STATE.unlock();
    }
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
    return IntStream.range(0, count)
        .mapToObj(c -> Components.pair(values, found, d, count - 1 - c))
        .toList();
  }

  /** Multiplies a vector by the centred Gram matrix. */
  private static double[] multiply(
      PassCoordinator coordinator, PassCoordinator.Pass pass, Moments moments, double[] vector) {
    int d = vector.length;
    double[] model = Arrays.copyOf(vector, d + 1);
    model[d] = -BLAS.getInstance().ddot(d, vector, 1, moments.mean(), 1);
    double[] totals = coordinator.sum(pass, model);
    BLAS.getInstance().daxpy(d, -totals[d], moments.mean(), 1, totals, 1);
    return totals;
  }
}
