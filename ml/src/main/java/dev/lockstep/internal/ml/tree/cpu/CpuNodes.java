package dev.lockstep.internal.ml.tree.cpu;

import static dev.lockstep.internal.ml.tree.cpu.HostRows.addressOf;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.intAt;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.longAt;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.setInt;
import static dev.lockstep.internal.ml.tree.cpu.HostRows.setLong;

import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Lanes;
import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.Slot;
import dev.lockstep.internal.ml.tree.ops.SplitRules;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The histograms of a batch's nodes, and the move of their rows, on the CPU. */
final class CpuNodes {
  /** A thread sums this many lanes at a time, which stay in its cache. */
  private static final int CACHED_LANES = 1 << 15;

  private static final int MIN_CHUNK = 1 << 12;
  private static final int MAX_CHUNK = 1 << 17;

  private final HostRows rows;
  private final Workers workers;

  CpuNodes(HostRows rows, Workers workers) {
    this.rows = rows;
    this.workers = workers;
  }

  static boolean has(long[] mask, int first, int bin) {
    return (mask[first + bin / Long.SIZE] >>> bin & 1) != 0;
  }

  void count(NodeBatch batch, long histograms) {
    long entries = addressOf(batch.entries());
    int lanes = batch.rules().lanes().count();
    List<NodeBatch.Chunk> chunks = chunks(batch, batch.built());
    workers.forEach(
        chunks.size(),
        i -> {
          NodeBatch.Node node = batch.nodes().get(chunks.get(i).node());
          List<Slot> slots = node.slots();
          for (int from = 0, to = 0; from < slots.size(); from = to) {
            long bins = 0;
            do {
              bins += slots.get(to++).bins();
            } while (to < slots.size() && (bins + slots.get(to).bins()) * lanes <= CACHED_LANES);
            long[] sums = new long[(int) bins * lanes];
            sum(
                entries + Integer.BYTES * (node.start() + chunks.get(i).from()),
                chunks.get(i).rows(),
                slots.subList(from, to),
                batch.rules(),
                sums);
            long first = (node.firstBin() + slots.get(from).firstBin()) * lanes;
            synchronized (node) {
              for (int at = 0; at < sums.length; at++) {
                setLong(histograms, first + at, longAt(histograms, first + at) + sums[at]);
              }
            }
          }
        });
  }

  private void sum(long entries, int count, List<Slot> slots, SplitRules rules, long[] sums) {
    int lanes = rules.lanes().count();
    boolean classes = rules.lanes().classes() > 0;
    boolean weighted = rules.lanes().weighted();
    Scales scales = rules.scales();
    int[] columns = slots.stream().mapToInt(Slot::column).toArray();
    int[] firsts =
        slots.stream()
            .mapToInt(slot -> (slot.firstBin() - slots.get(0).firstBin()) * lanes)
            .toArray();
    for (int i = 0; i < count; i++) {
      int row = intAt(entries, i);
      double weight = rows.weight(row);
      double target = rows.target(row);
      long share = (long) Math.rint(weight * scales.weight());
      long sum = (long) Math.rint(weight * (target - scales.centre()) * scales.sum());
      int lane = classes ? (int) target : Lanes.WEIGHT;
      for (int slot = 0; slot < columns.length; slot++) {
        int at = firsts[slot] + (columns[slot] < 0 ? 0 : rows.bin(row, columns[slot]) * lanes);
        sums[at + lane] += share;
        if (!classes) {
          sums[at + Lanes.SUM] += sum;
        }
        if (weighted) {
          sums[at + lanes - 1]++;
        }
      }
    }
  }

  List<Choice> split(NodeBatch batch, long histograms, long parents) {
    int count = batch.nodes().size();
    int lanes = batch.rules().lanes().count();
    Choice[] choices = new Choice[count];
    workers.forEach(
        count,
        i -> {
          NodeBatch.Node node = batch.nodes().get(i);
          for (long at = 0, end = i < batch.built() ? 0 : (long) node.bins() * lanes;
              at < end;
              at++) {
            setLong(
                histograms,
                node.firstBin() * lanes + at,
                longAt(parents, node.parentBin() * lanes + at)
                    - longAt(histograms, node.siblingBin() * lanes + at));
          }
          choices[i] = new SplitSearch(batch, node, histograms).best();
        });
    long entries = addressOf(batch.entries());
    long[][] sizes = new long[count][2];
    List<NodeBatch.Chunk> chunks = chunks(batch, count);
    workers.forEach(
        chunks.size(),
        i -> {
          int node = chunks.get(i).node();
          if (choices[node].gain() > 0) {
            move(
                entries,
                batch.nodes().get(node),
                chunks.get(i),
                choices[node],
                batch.rules(),
                sizes[node]);
          }
        });
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                new Choice(
                    choices[i].gain(),
                    choices[i].slot(),
                    choices[i].position(),
                    choices[i].left(),
                    choices[i].mask(),
                    sizes[i][0],
                    choices[i].moments()))
        .toList();
  }

  /** The left rows fill the target from its start, and the right ones from its end. */
  private void move(
      long entries,
      NodeBatch.Node node,
      NodeBatch.Chunk chunk,
      Choice choice,
      SplitRules rules,
      long[] sizes) {
    Slot slot = node.slots().get(choice.slot());
    int[] sorted = new int[chunk.rows()];
    int lefts = 0;
    for (int i = 0, last = sorted.length - 1; i < sorted.length; i++) {
      int row = intAt(entries, node.start() + chunk.from() + i);
      int left = goesLeft(row, slot, choice) ? 1 : 0;
      // Both ends are written, since a branch here would be unpredictable.
      sorted[lefts] = row;
      sorted[last] = row;
      lefts += left;
      last -= 1 - left;
    }
    long[] moments = new long[Scales.MOMENTS];
    for (int i = 0; rules.lanes().classes() == 0 && i < lefts; i++) {
      double weight = rows.weight(sorted[i]);
      double away = rows.target(sorted[i]) - rules.scales().centre();
      add(moments, 0, weight * rules.scales().weight());
      add(moments, 2, weight * away * rules.scales().sum());
      add(moments, 4, weight * away * away * rules.scales().square());
    }
    long left;
    long right;
    synchronized (node) {
      left = node.target() + sizes[0];
      sizes[0] += lefts;
      sizes[1] += sorted.length - lefts;
      right = node.target() + node.size() - sizes[1];
      Arrays.setAll(choice.moments(), i -> choice.moments()[i] + moments[i]);
    }
    for (int i = 0; i < sorted.length; i++) {
      setInt(entries, i < lefts ? left + i : right + sorted.length - 1 - i, sorted[i]);
    }
  }

  private boolean goesLeft(int row, Slot slot, Choice choice) {
    if (slot.kind() == Slot.Kind.TOTAL) {
      return true;
    }
    int bin = rows.bin(row, slot.column());
    return slot.kind() == Slot.Kind.CONTINUOUS
        ? bin <= choice.position()
        : has(choice.mask(), 0, bin);
  }

  private static void add(long[] moments, int at, double term) {
    double coarse = Math.rint(term);
    moments[at] += (long) coarse;
    moments[at + 1] += (long) Math.rint((term - coarse) * Scales.FINE);
  }

  private List<NodeBatch.Chunk> chunks(NodeBatch batch, int nodes) {
    return batch.chunks(nodes, 4 * workers.cores(), MIN_CHUNK, MAX_CHUNK);
  }
}
