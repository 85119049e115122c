package dev.lockstep.internal.ml.ops;

import java.io.Serializable;

/** Hears which of {@link RowOps}' passes a fit will make, and prepares them while its rows load. */
public interface Passes {
  void moments();

  void gram();

  void grams(Loss loss);

  /** This covers a scan too. */
  void accumulate(Loss loss);

  /** Hears of a kernel that the fit brings itself. */
  void kernel(String source, String name, String... options);

  /** A fit's guess of its passes. A wrong one costs only time. */
  interface Forecast extends Serializable {
    Forecast NONE = (passes, classes) -> {};

    /** {@code classes} is the number in a partition's first rows. */
    void tell(Passes passes, int classes);
  }
}
