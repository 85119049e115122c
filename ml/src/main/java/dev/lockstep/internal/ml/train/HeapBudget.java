package dev.lockstep.internal.ml.train;

import dev.lockstep.internal.spark.shim.mllib.Sizes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The share of one JVM's heap that fits may use, and their reservations in it. An OutOfMemoryError
 * ends an executor, and in local mode the application, so a fit reserves its memory before it
 * allocates any. Thread safe.
 */
public final class HeapBudget {
  /** What Spark's own objects and threads take. */
  private static final long SPARK_BYTES = 96 << 20;

  /** The collectors cannot fill the heap, and G1 does not move large arrays to close gaps. */
  private static final double USABLE = 0.8;

  /** This share is free however much Spark has cached, so a small fit is never refused. */
  private static final double ALWAYS_USABLE = 0.05;

  private static final int ARRAY_HEADER_BYTES = 16;

  /** The size of G1's regions, by its default rule. */
  private static final long REGION_BYTES =
      Math.min(
          32 << 20,
          Long.highestOneBit(Math.max(1 << 20, Runtime.getRuntime().maxMemory() / 2048) * 2 - 1));

  private final long maxBytes;
  private final LongSupplier cachedBytes;
  private final List<Reservation> reservations = new ArrayList<>();

  /** Where a fit takes memory. */
  public enum Place {
    DRIVER("of heap on the driver"),
    EXECUTOR("of heap on each executor");

    private final String words;

    Place(String words) {
      this.words = words;
    }
  }

  /** Memory that is taken until it is closed. */
  public final class Reservation implements AutoCloseable {
    private final String fit;
    private final Place place;
    private final Footprint footprint;
    private final String setting;
    private double bytes;

    private Reservation(String fit, Place place, Footprint footprint, String setting) {
      this.fit = fit;
      this.place = place;
      this.footprint = footprint;
      this.setting = setting;
    }

    /** Takes more. If that is refused, it holds nothing. */
    public void grow(double more) {
      admit(this, bytes + more);
    }

    @Override
    public void close() {
      synchronized (HeapBudget.this) {
        reservations.remove(this);
      }
    }
  }

  /** {@code cachedBytes} gives what Spark's cached blocks take of it. */
  public HeapBudget(long maxBytes, LongSupplier cachedBytes) {
    this.maxBytes = maxBytes;
    this.cachedBytes = cachedBytes;
  }

  /** Returns the bytes that arrays of reals take. G1 gives a large one regions of its own. */
  public static double arrays(double count, double length) {
    double bytes = ARRAY_HEADER_BYTES + length * Double.BYTES;
    return count
        * (2 * bytes < REGION_BYTES ? bytes : Math.ceil(bytes / REGION_BYTES) * REGION_BYTES);
  }

  /**
   * Refuses what does not fit now. To wait for other fits would make this one's peers time out.
   *
   * @param fit the same for the driver and the ranks of one fit
   * @param setting the one that sizes this JVM's heap
   */
  public Reservation reserve(
      String fit, Place place, double bytes, Footprint footprint, String setting) {
    Reservation wanted = new Reservation(fit, place, footprint, setting);
    admit(wanted, bytes);
    return wanted;
  }

  private void admit(Reservation wanted, double bytes) {
    long cached = cachedBytes.getAsLong();
    double usable = Math.max(ALWAYS_USABLE * maxBytes, USABLE * maxBytes - SPARK_BYTES - cached);
    synchronized (this) {
      wanted.close();
      double others = reserved();
      wanted.bytes = bytes;
      reservations.add(wanted);
      if (reserved() <= usable) {
        return;
      }
      wanted.close();
      throw new IllegalArgumentException(
          "%s needs about %s %s, where fits can use %s of %s.%s%s Raise %s, or %s."
              .formatted(
                  wanted.footprint.what(),
                  size(bytes),
                  wanted.place.words,
                  size(usable),
                  size((double) maxBytes),
                  cached > maxBytes / 100
                      ? " Cached data takes %s, which unpersist() frees."
                          .formatted(size((double) cached))
                      : "",
                  bytes <= usable
                      ? " Other ranks or fits there hold %s: run fewer at once."
                          .formatted(size(others))
                      : "",
                  wanted.setting,
                  wanted.footprint.fix()));
    }
  }

  /** In local mode a fit's driver and ranks share the heap, but the driver's turn comes later. */
  private double reserved() {
    Map<String, double[]> byFit = new HashMap<>();
    for (Reservation held : reservations) {
      double[] sides = byFit.computeIfAbsent(held.fit, unused -> new double[2]);
      sides[held.place == Place.DRIVER ? 0 : 1] += held.bytes;
    }
    return byFit.values().stream().mapToDouble(sides -> Math.max(sides[0], sides[1])).sum();
  }

  private static String size(double bytes) {
    return Sizes.format((long) bytes);
  }
}
