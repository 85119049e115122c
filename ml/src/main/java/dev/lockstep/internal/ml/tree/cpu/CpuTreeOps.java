package dev.lockstep.internal.ml.tree.cpu;

import static dev.lockstep.internal.ml.tree.cpu.HostRows.addressOf;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.doubleAt;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.intAt;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.setInt;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.Tile;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.tree.ops.BinnedRows;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.ml.tree.ops.BoostingLoss;
import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.TreeOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.DoubleAccumulator;
import org.apache.spark.unsafe.Platform;

/** The steps on the CPU backend. Those that go by node are in {@link CpuNodes}. */
public final class CpuTreeOps implements TreeOps {
  private static final int ROWS_AT_ONCE = 1 << 14;

  private final HostRows rows;
  private final Workers workers;
  private final CpuNodes nodes;

  private interface Range {
    void visit(int from, int to);
  }

  public CpuTreeOps(BinnedRows rows, Workers workers) {
    this.rows = new HostRows(rows);
    this.workers = workers;
    this.nodes = new CpuNodes(this.rows, workers);
  }

  @Override
  public int bin(RankTiles tiles, Binning binning) {
    List<Tile> all = new ArrayList<>();
    tiles.forEachBatch(all::addAll);
    int[] firsts = new int[all.size()];
    Arrays.setAll(firsts, i -> i == 0 ? 0 : firsts[i - 1] + all.get(i - 1).rows());
    int[] zeroBins = binning.zeroBins();
    AtomicInteger wrong = new AtomicInteger(Integer.MAX_VALUE);
    workers.forEach(
        all.size(),
        i -> wrong.accumulateAndGet(bin(all.get(i), firsts[i], binning, zeroBins), Math::min));
    return wrong.get();
  }

  private int bin(Tile tile, int first, Binning binning, int[] zeroBins) {
    int features = binning.columns().length;
    int wrong = Integer.MAX_VALUE;
    for (int i = 0; i < tile.rows(); i++) {
      int row = first + i;
      rows.setLabel(
          row, doubleAt(tile.labels(), i), tile.weights() == 0 ? 1 : doubleAt(tile.weights(), i));
      for (int column = 0; tile.isSparse() && column < zeroBins.length; column++) {
        rows.setBin(row, column, zeroBins[column]);
      }
      int start = tile.isSparse() ? intAt(tile.starts(), i) : i * features;
      int end = tile.isSparse() ? intAt(tile.starts(), i + 1L) : start + features;
      for (int entry = start; entry < end; entry++) {
        int feature = tile.isSparse() ? intAt(tile.columns(), entry) : entry - start;
        double value =
            tile.floats()
                ? Float.intBitsToFloat(intAt(tile.values(), entry))
                : doubleAt(tile.values(), entry);
        int arity = binning.arities()[feature];
        if (arity > 0 && (value < 0 || value >= arity)) {
          wrong = Math.min(wrong, feature);
        } else if (binning.columns()[feature] >= 0) {
          rows.setBin(row, binning.columns()[feature], binning.binOf(feature, value));
        }
      }
    }
    return wrong;
  }

  @Override
  public double largest(DeviceView values, double centre) {
    long address = addressOf(values);
    DoubleAccumulator largest = new DoubleAccumulator(Math::max, 0);
    inRanges(
        (from, to) -> {
          double own = 0;
          for (int row = from; row < to; row++) {
            own = Math.max(own, Math.abs(doubleAt(address, row) - centre));
          }
          largest.accumulate(own);
        });
    return largest.get();
  }

  @Override
  public void list(DeviceView counts, long[] starts, DeviceView entries) {
    long drawn = addressOf(counts);
    long target = addressOf(entries);
    AtomicLongArray ends = new AtomicLongArray(starts);
    inRanges(
        (from, to) -> {
          for (int tree = 0; tree < starts.length; tree++) {
            long size = 0;
            for (int row = from; row < to; row++) {
              size += times(drawn, (long) row * starts.length + tree);
            }
            long at = ends.getAndAdd(tree, size);
            for (int row = from; row < to; row++) {
              for (int left = times(drawn, (long) row * starts.length + tree); left > 0; left--) {
                setInt(target, at++, row);
              }
            }
          }
        });
  }

  private static int times(long counts, long index) {
    return counts == 0 ? 1 : Platform.getByte(null, counts + index);
  }

  @Override
  public void count(NodeBatch batch, DeviceView histograms) {
    nodes.count(batch, addressOf(histograms));
  }

  @Override
  public List<Choice> split(NodeBatch batch, DeviceView histograms, DeviceView parents) {
    return nodes.split(batch, addressOf(histograms), addressOf(parents));
  }

  @Override
  public void addTree(long[] tree, BoostingLoss loss) {
    inRanges(
        (from, to) -> {
          for (int row = from; row < to; row++) {
            double label = loss.label(rows.label(row));
            double margin = tree.length == 0 ? 0 : rows.margin(row) + leafOf(tree, row);
            rows.setMargin(row, margin, tree.length == 0 ? label : loss.target(label, margin));
          }
        });
  }

  private double leafOf(long[] tree, int row) {
    int at = 0;
    while (tree[at + COLUMN] >= 0) {
      int bin = rows.bin(row, (int) tree[at + COLUMN]);
      long test = tree[at + TEST];
      boolean left = test >= 0 ? bin <= test : CpuNodes.has(tree, (int) ~test, bin);
      at = (int) tree[at + LEFT] + (left ? 0 : NODE_WORDS);
    }
    return Double.longBitsToDouble(tree[at + TEST]);
  }

  @Override
  public long[] losses(BoostingLoss loss, double scale) {
    AtomicLongArray all = new AtomicLongArray(3);
    inRanges(
        (from, to) -> {
          long[] sums = new long[2];
          double largest = 0;
          for (int row = from; row < to; row++) {
            double weight = rows.weight(row);
            double term = Math.abs(weight) * loss.of(loss.label(rows.label(row)), rows.margin(row));
            sums[Double.doubleToRawLongBits(weight) < 0 ? 1 : 0] += (long) Math.rint(term * scale);
            largest = Math.max(largest, term);
          }
          all.addAndGet(0, sums[0]);
          all.addAndGet(1, sums[1]);
          all.accumulateAndGet(2, Double.doubleToLongBits(largest), Math::max);
        });
    return new long[] {all.get(0), all.get(1), all.get(2)};
  }

  private void inRanges(Range range) {
    workers.forEach(
        (int) ((rows.count + ROWS_AT_ONCE - 1L) / ROWS_AT_ONCE),
        i -> range.visit(i * ROWS_AT_ONCE, (int) Math.min(rows.count, (i + 1L) * ROWS_AT_ONCE)));
  }
}
