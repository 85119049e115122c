package dev.lockstep.internal.spi.math;

import dev.lockstep.ElementType;

/** The shape of a matrix and its place in memory. It says nothing of who owns the memory. */
public sealed interface Layout permits Dense, Sparse {
  ElementType type();

  int rows();

  int columns();

  /** Returns whether what lies in memory as a row is a column of the matrix. */
  boolean transposed();

  Layout transpose();

  default boolean isEmpty() {
    return rows() == 0 || columns() == 0;
  }
}
