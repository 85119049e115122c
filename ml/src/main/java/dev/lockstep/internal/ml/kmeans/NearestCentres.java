package dev.lockstep.internal.ml.kmeans;

import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.FitContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import org.apache.spark.ml.linalg.Vector;

/** The nearest of a growing list of centres, for each of this rank's rows. Not thread safe. */
final class NearestCentres implements AutoCloseable {
  /** Bounds the dense copies of the centres that one pass needs. */
  private static final int MAX_COORDINATES = 1 << 23;

  private final FitContext context;
  private final Function<List<double[]>, Scorer> measure;
  private final List<Vector> centres = new ArrayList<>();
  private final List<RankTiles.Segment> segments;
  private final long rows;
  private final RowCosts costs;

  /** Its costs are undefined until a centre is added. */
  NearestCentres(FitContext context, Function<List<double[]>, Scorer> measure) {
    this.context = context;
    this.measure = measure;
    this.segments = context.segments();
    this.rows = segments.stream().mapToLong(RankTiles.Segment::rows).sum();
    this.costs = new RowCosts(rows);
  }

  static int centresPerPass(int features) {
    return Math.max(1, MAX_COORDINATES / features);
  }

  List<Vector> centres() {
    return centres;
  }

  void add(List<Vector> more) {
    int step = centresPerPass(context.features());
    for (int from = 0; from < more.size(); from += step) {
      List<Vector> some = more.subList(from, Math.min(more.size(), from + step));
      int first = centres.size();
      RowCosts.Cursor row = costs.cursor();
      context
          .local()
          .scan(
              measure.apply(some.stream().map(Vector::toArray).toList()),
              (cost, centre, weight) -> {
                row.next();
                if (first == 0 || cost < row.cost()) {
                  row.set(cost, first + (int) centre);
                }
              });
      centres.addAll(some);
    }
  }

  /** Returns the sum of all ranks' costs. */
  double cost() {
    double sum = 0;
    RowCosts.Cursor row = costs.cursor();
    for (long i = 0; i < rows; i++) {
      row.next();
      sum += row.cost();
    }
    return context.sum(sum)[0];
  }

  /** Returns how many of all ranks' rows are nearest to each centre. */
  double[] counts() {
    double[] counts = new double[centres.size()];
    RowCosts.Cursor row = costs.cursor();
    for (long i = 0; i < rows; i++) {
      row.next();
      counts[row.centre()]++;
    }
    return context.sum(counts);
  }

  /**
   * Returns the numbers of this rank's rows whose costs pass. Each segment has a test of its own.
   */
  List<Long> select(Function<RankTiles.Segment, DoublePredicate> tests) {
    List<Long> numbers = new ArrayList<>();
    RowCosts.Cursor row = costs.cursor();
    for (RankTiles.Segment segment : segments) {
      DoublePredicate test = tests.apply(segment);
      for (long i = 0; i < segment.rows(); i++) {
        row.next();
        if (test.test(row.cost())) {
          numbers.add(context.firstRow(segment) + i);
        }
      }
    }
    return numbers;
  }

  /** Returns the first row of any rank that costs most, if that is above a floor. */
  Optional<Vector> farthest(double floor) {
    double highest = floor;
    long number = -1;
    RowCosts.Cursor row = costs.cursor();
    for (RankTiles.Segment segment : segments) {
      for (long i = 0; i < segment.rows(); i++) {
        row.next();
        if (row.cost() > highest) {
          highest = row.cost();
          number = context.firstRow(segment) + i;
        }
      }
    }
    double[] byRank = new double[context.comm().size()];
    byRank[context.comm().rank()] = highest;
    double overall = Arrays.stream(context.sum(byRank)).max().orElseThrow();
    boolean own = number >= 0 && highest == overall;
    return context.rows(own ? List.of(number) : List.of()).values().stream().findFirst();
  }

  @Override
  public void close() {
    costs.close();
  }
}
