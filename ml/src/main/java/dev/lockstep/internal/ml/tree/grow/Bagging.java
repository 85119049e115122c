package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.spark.shim.mllib.Sampling;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntSupplier;

/**
 * How often each row is drawn for each of some trees, by MLlib's random numbers. Not thread safe.
 */
final class Bagging {
  /** Each thread uploads this many counts at a time. */
  private static final int PIECE_BYTES = 1 << 18;

  private final FitContext context;
  private final RowNumbers numbers;
  private final TreeSettings settings;
  private final DeviceView counts;

  /**
   * What was drawn on this rank.
   *
   * @param counts as {@link TreeOps#list} takes them
   * @param sizes by tree, their sum
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Draw(DeviceView counts, long[] sizes) {}

  Bagging(FitContext context, RowNumbers numbers, TreeSettings settings, int mostTrees) {
    this.context = context;
    this.numbers = numbers;
    this.settings = settings;
    boolean once = !isRandom() && numbers.allTrain();
    this.counts =
        context
            .tiles()
            .shard()
            .allocate(ElementType.INT8, once ? 0 : (long) numbers.count() * mostTrees);
  }

  boolean isRandom() {
    return settings.bootstrap() || settings.subsamplingRate() < 1;
  }

  Draw draw(int trees, long seed) {
    long[] sizes = new long[trees];
    if (counts.count() == 0) {
      Arrays.fill(sizes, numbers.count());
      return new Draw(counts, sizes);
    }
    context
        .workers()
        .forEach(
            numbers.runs().size(),
            i -> {
              long[] own = draw(numbers.runs().get(i), trees, seed);
              synchronized (sizes) {
                Arrays.setAll(sizes, tree -> sizes[tree] + own[tree]);
              }
            });
    return new Draw(counts, sizes);
  }

  private long[] draw(RowNumbers.Run run, int trees, long seed) {
    IntSupplier sampler = sampler(seed + run.segment().partition() + 1);
    for (long before = run.before() * trees; before > 0; before--) {
      int unused = sampler.getAsInt();
    }
    long[] sizes = new long[trees];
    for (int from = run.from(), to; from < run.to(); from = to) {
      context.workers().checkAlive();
      to = from + Math.min(run.to() - from, PIECE_BYTES / trees + 1);
      byte[] piece = new byte[(to - from) * trees];
      for (int row = from; row < to; row++) {
        for (int tree = numbers.trains(row) ? 0 : trees; tree < trees; tree++) {
          int times = sampler.getAsInt();
          piece[(row - from) * trees + tree] = (byte) times;
          sizes[tree] += times;
        }
      }
      counts.view((long) from * trees, piece.length).copyFrom(piece);
    }
    return sizes;
  }

  private IntSupplier sampler(long seed) {
    double rate = settings.subsamplingRate();
    if (settings.bootstrap()) {
      return new PoissonCounts(rate, seed);
    }
    Random random = Sampling.generator(seed);
    return () -> rate == 1 || random.nextDouble() < rate ? 1 : 0;
  }
}
