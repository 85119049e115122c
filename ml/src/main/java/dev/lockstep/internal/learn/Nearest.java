package dev.lockstep.internal.learn;

import dev.lockstep.internal.arithmetic.Arithmetic;
import dev.lockstep.internal.arithmetic.Scorer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.ml.linalg.Vector;

/** For each of this rank's rows, the nearest of a growing list of centres. */
final class Nearest {
  /** Bounds the dense copies of the centres that one pass needs. */
  private static final int MAX_COORDINATES = 1 << 23;

  private final Table table;
  private final Function<List<double[]>, Scorer> measure;
  private final List<Vector> centres = new ArrayList<>();
  private final NavigableMap<Integer, Partition> partitions = new TreeMap<>();

  /** By row, its cost and the centre that has it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Partition(double[] costs, int[] centres) {}

  Nearest(Table table, Function<List<double[]>, Scorer> measure) {
    this.table = table;
    this.measure = measure;
  }

  List<Vector> centres() {
    return centres;
  }

  NavigableMap<Integer, Partition> partitions() {
    return partitions;
  }

  void add(List<Vector> more) {
    int step = Math.max(1, MAX_COORDINATES / table.features());
    for (int from = 0; from < more.size(); from += step) {
      List<Vector> some = more.subList(from, Math.min(more.size(), from + step));
      table
          .local()
          .scan(
              measure.apply(some.stream().map(Vector::toArray).toList()),
              new Update(centres.size()));
      centres.addAll(some);
    }
  }

  /** Returns the sum of all ranks' costs. */
  double cost() {
    return table
        .sum(partitions.values().stream().flatMapToDouble(part -> Arrays.stream(part.costs)).sum())[
        0];
  }

  /** Returns how many of all ranks' rows are nearest to each centre. */
  double[] counts() {
    double[] counts = new double[centres.size()];
    partitions
        .values()
        .forEach(part -> Arrays.stream(part.centres).forEach(centre -> counts[centre]++));
    return table.sum(counts);
  }

  /** Returns the row of any rank that costs most, if that is above a floor. */
  Optional<Vector> farthest(double floor) {
    double[] costs = new double[table.comm().size()];
    double highest = floor;
    long number = -1;
    for (Map.Entry<Integer, Partition> part : partitions.entrySet()) {
      for (int row = 0; row < part.getValue().costs.length; row++) {
        if (part.getValue().costs[row] > highest) {
          highest = part.getValue().costs[row];
          number = table.firstRow(part.getKey()) + row;
        }
      }
    }
    costs[table.comm().rank()] = highest;
    double overall = Arrays.stream(table.sum(costs)).max().orElseThrow();
    boolean own = number >= 0 && highest == overall;
    return table.rows(own ? List.of(number) : List.of()).values().stream().findFirst();
  }

  private final class Update implements Arithmetic.RowVisitor {
    private final int first;
    private int current = -1;
    private int row;
    private Partition part = new Partition(new double[0], new int[0]);

    Update(int first) {
      this.first = first;
    }

    @Override
    public void visit(int partition, double cost, double centre, double weight) {
      if (partition != current) {
        int rows = Math.toIntExact(table.firstRow(partition + 1) - table.firstRow(partition));
        part =
            partitions.computeIfAbsent(
                partition, unused -> new Partition(new double[rows], new int[rows]));
        current = partition;
        row = 0;
      }
      if (first == 0 || cost < part.costs[row]) {
        part.costs[row] = cost;
        part.centres[row] = first + (int) centre;
      }
      row++;
    }
  }
}
