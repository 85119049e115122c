package dev.lockstep.internal.ml.tree.grow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.Tile;
import dev.lockstep.internal.ml.train.FitContext;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.spark.ml.linalg.Vector;

/**
 * Where a rank's rows stand among the rows that train. MLlib draws its random numbers for those,
 * partition by partition.
 */
final class RowNumbers {
  private final FitContext context;
  private final List<Run> runs = new ArrayList<>();
  private final BitSet validating = new BitSet();
  private final long[] partitionRows;
  private final int count;
  private double validationWeight;

  /**
   * The rank's rows from {@code from} to {@code to}, which are consecutive in one partition.
   *
   * @param before how many of that partition's earlier rows train
   */
  record Run(RankTiles.Segment segment, int from, int to, long before) {}

  /** It is collective. {@code validates} is whether any rows may be marked for that. */
  RowNumbers(FitContext context, boolean validates) {
    this.context = context;
    List<RankTiles.Segment> segments = context.segments();
    long all = segments.stream().mapToLong(RankTiles.Segment::rows).sum();
    if (all > Integer.MAX_VALUE - 8) {
      throw new IllegalArgumentException(
          "A rank has %d rows, but trees take fewer than 2^31 on each. Add ranks.".formatted(all));
    }
    this.count = (int) all;
    if (validates) {
      forEachWeight(
          (weight, row) -> {
            if (Double.doubleToRawLongBits(weight) < 0) {
              validating.set(row);
              validationWeight -= weight;
            }
          });
      validationWeight = context.sum(validationWeight)[0];
    }
    DoubleBuffer own = DoubleBuffer.allocate(3 * segments.size());
    int from = 0;
    for (RankTiles.Segment segment : segments) {
      int to = from + (int) segment.rows();
      own.put(segment.partition())
          .put((double) segment.first())
          .put(to - from - validating.get(from, to).cardinality());
      from = to;
    }
    double[] gathered = context.allGather(own.array());
    this.partitionRows = new long[context.partitionRows().length];
    for (int at = 0; at < gathered.length; at += 3) {
      partitionRows[(int) gathered[at]] += (long) gathered[at + 2];
    }
    from = 0;
    for (RankTiles.Segment segment : segments) {
      long before = 0;
      for (int at = 0; segment.first() > 0 && at < gathered.length; at += 3) {
        before +=
            (int) gathered[at] == segment.partition() && (long) gathered[at + 1] < segment.first()
                ? (long) gathered[at + 2]
                : 0;
      }
      runs.add(new Run(segment, from, from + (int) segment.rows(), before));
      from += (int) segment.rows();
    }
  }

  /** Returns the number of this rank's rows, whether they train or not. */
  int count() {
    return count;
  }

  List<Run> runs() {
    return runs;
  }

  boolean trains(int row) {
    return !validating.get(row);
  }

  boolean allTrain() {
    return validating.isEmpty();
  }

  /** Returns, by partition, the rows that train on any rank. */
  long[] partitionRows() {
    return partitionRows;
  }

  long trainingRows() {
    return Arrays.stream(partitionRows).sum();
  }

  /** Returns the weight of all ranks' rows that validate. */
  double validationWeight() {
    return validationWeight;
  }

  /** Rows and their weights, which are the same on all ranks. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Sample(List<Vector> rows, double[] weights) {}

  /**
   * Takes ascending numbers of rows that train, counted through the partitions. It is collective.
   */
  Sample sample(long[] wanted, boolean weighted) {
    long[] firsts = new long[partitionRows.length];
    Arrays.setAll(firsts, p -> p == 0 ? 0 : firsts[p - 1] + partitionRows[p - 1]);
    List<Long> stored = new ArrayList<>();
    int[] places = new int[wanted.length];
    for (Run run : runs) {
      long number = firsts[run.segment.partition()] + run.before;
      int found = Arrays.binarySearch(wanted, number);
      int next = found >= 0 ? found : -found - 1;
      // Each turn takes consecutive rows that train, so the rows between samples cost nothing.
      for (int from = validating.nextClearBit(run.from); from < run.to; ) {
        int marked = validating.nextSetBit(from);
        int to = marked < 0 ? run.to : Math.min(marked, run.to);
        while (next < wanted.length && wanted[next] - number < to - from) {
          int row = from + (int) (wanted[next] - number);
          places[stored.size()] = next++;
          stored.add(context.firstRow(run.segment) + row - run.from);
        }
        number += to - from;
        from = validating.nextClearBit(to);
      }
    }
    double[] weights = new double[wanted.length];
    if (weighted) {
      Map<Long, Double> own = context.ownWeights(stored);
      for (int i = 0; i < stored.size(); i++) {
        weights[places[i]] = requireNonNull(own.get(stored.get(i)));
      }
      context.sum(weights);
    } else {
      Arrays.fill(weights, 1);
    }
    return new Sample(List.copyOf(context.rows(stored).values()), weights);
  }

  private interface WeightVisitor {
    void visit(double weight, int row);
  }

  private void forEachWeight(WeightVisitor visitor) {
    int[] row = {0};
    context
        .tiles()
        .forEachBatch(
            batch -> {
              for (Tile tile : batch) {
                for (double weight : tile.readWeights()) {
                  visitor.visit(weight, row[0]++);
                }
              }
            });
  }
}
