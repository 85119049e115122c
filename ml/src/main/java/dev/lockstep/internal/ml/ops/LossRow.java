package dev.lockstep.internal.ml.ops;

/**
 * What the code of a {@link Loss} sees of a row. On a GPU, structs of {@code kernels.cu} have these
 * methods.
 *
 * <p>Several lanes may run the code side by side for one row. Each then takes every {@link
 * #lanes}th output or entry from its own {@link #lane} on, and they combine their results with
 * {@link #sum} and {@link #min}. The CPU has one lane.
 */
public interface LossRow {
  double label();

  double weight();

  /** Returns one of the scorer's parameters. */
  double parameter(int index);

  int outputs();

  /** Valid until that output keeps a value or has a slope. */
  double score(int output);

  /** Holds a value for an output, until its slope is set. */
  void keep(int output, double value);

  double kept(int output);

  /** Sets the factor by which the row enters an output's sums: the derivative, in a regression. */
  void setSlope(int output, double slope);

  /** Sets a second result, which is summed and scanned like the loss. The default is 0. */
  void setDetail(double detail);

  int features();

  boolean isSparse();

  /** Returns the number of features that the row stores. */
  int entries();

  int column(int entry);

  double value(int entry);

  int lane();

  int lanes();

  /** Gives every lane the sum of the lanes' values. */
  double sum(double value);

  /** Gives every lane the least of the lanes' values. */
  double min(double value);
}
