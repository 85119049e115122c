package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Scorer;
import dev.lockstep.internal.arithmetic.Tiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import org.apache.spark.ml.linalg.Vector;

/** The nearest of a growing list of centres, for each of this rank's rows. Not thread safe. */
final class Nearest implements AutoCloseable {
  /** Bounds the dense copies of the centres that one pass needs. */
  private static final int MAX_COORDINATES = 1 << 23;

  private final Table table;
  private final Function<List<double[]>, Scorer> measure;
  private final List<Vector> centres = new ArrayList<>();
  private final List<Tiles.Run> runs;
  private final long rows;
  private final RowCosts costs;

  /** It tells nothing until it has a centre. */
  Nearest(Table table, Function<List<double[]>, Scorer> measure) {
    this.table = table;
    this.measure = measure;
    this.runs = table.runs();
    this.rows = runs.stream().mapToLong(Tiles.Run::rows).sum();
    this.costs = new RowCosts(rows);
  }

  static int centresPerPass(int features) {
    return Math.max(1, MAX_COORDINATES / features);
  }

  List<Vector> centres() {
    return centres;
  }

  void add(List<Vector> more) {
    int step = centresPerPass(table.features());
    for (int from = 0; from < more.size(); from += step) {
      List<Vector> some = more.subList(from, Math.min(more.size(), from + step));
      int first = centres.size();
      RowCosts.Cursor row = costs.cursor();
      table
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
    return table.sum(sum)[0];
  }

  /** Returns how many of all ranks' rows are nearest to each centre. */
  double[] counts() {
    double[] counts = new double[centres.size()];
    RowCosts.Cursor row = costs.cursor();
    for (long i = 0; i < rows; i++) {
      row.next();
      counts[row.centre()]++;
    }
    return table.sum(counts);
  }

  /** Returns the numbers of this rank's rows whose costs pass. Each run has a test of its own. */
  List<Long> select(Function<Tiles.Run, DoublePredicate> tests) {
    List<Long> numbers = new ArrayList<>();
    RowCosts.Cursor row = costs.cursor();
    for (Tiles.Run run : runs) {
      DoublePredicate test = tests.apply(run);
      for (long i = 0; i < run.rows(); i++) {
        row.next();
        if (test.test(row.cost())) {
          numbers.add(table.firstRow(run) + i);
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
    for (Tiles.Run run : runs) {
      for (long i = 0; i < run.rows(); i++) {
        row.next();
        if (row.cost() > highest) {
          highest = row.cost();
          number = table.firstRow(run) + i;
        }
      }
    }
    double[] byRank = new double[table.comm().size()];
    byRank[table.comm().rank()] = highest;
    double overall = Arrays.stream(table.sum(byRank)).max().orElseThrow();
    boolean own = number >= 0 && highest == overall;
    return table.rows(own ? List.of(number) : List.of()).values().stream().findFirst();
  }

  @Override
  public void close() {
    costs.close();
  }
}
