package dev.lockstep.benchmarks;

import java.util.Arrays;
import java.util.Locale;

/** Prints figures in the form that {@code compare.py} reads, as the peers do. */
final class Report {
  private Report() {}

  static void print(String name, double microseconds) {
    System.out.printf(Locale.ROOT, "RESULT %s %.3f%n", name, microseconds);
  }

  static double medianMicros(long[] nanos) {
    long[] sorted = nanos.clone();
    Arrays.sort(sorted);
    return sorted[sorted.length / 2] / 1000.0;
  }
}
