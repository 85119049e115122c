package dev.lockstep.internal.ml.als;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.ratings.OwnRatings;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.unsafe.Platform;

/** The steps on the CPU backend, whose device memory the threads read and write in place. */
record CpuAlsOps(AlsSettings settings, Workers workers) implements AlsOps {
  /** A thread takes this many rows at a time. */
  private static final int ROWS = 16;

  @Override
  public boolean solve(OwnRatings ratings, DeviceView others, DeviceView gram, DeviceView solved) {
    // This also waits for the calls that write the other side's factors.
    double[] common = gram.toDoubleArray();
    if (ratings.rows() == 0) {
      return true;
    }
    long entries = ratings.entries().address();
    long source = others.address();
    long target = solved.address();
    long rowBytes = (long) Float.BYTES * settings.stride();
    AtomicInteger next = new AtomicInteger();
    AtomicBoolean regular = new AtomicBoolean(true);
    workers.inParallel(
        workers.cores(),
        worker -> {
          RowEquations equations = new RowEquations(settings, common);
          float[] factors = new float[settings.rank()];
          for (int first = next.getAndAdd(ROWS);
              first < ratings.rows();
              first = next.getAndAdd(ROWS)) {
            workers.checkAlive();
            for (int row = first; row < Math.min(first + ROWS, ratings.rows()); row++) {
              equations.clear();
              for (long entry = ratings.starts()[row]; entry < ratings.starts()[row + 1]; entry++) {
                long other = source + rowBytes * Platform.getInt(null, entries + 8 * entry);
                Platform.copyMemory(
                    null, other, factors, Platform.FLOAT_ARRAY_OFFSET, 4L * factors.length);
                equations.add(factors, Platform.getFloat(null, entries + 8 * entry + 4));
              }
              if (!equations.solve(factors)) {
                regular.set(false);
              }
              Platform.copyMemory(
                  factors,
                  Platform.FLOAT_ARRAY_OFFSET,
                  null,
                  target + rowBytes * row,
                  4L * factors.length);
            }
          }
        });
    return regular.get();
  }
}
