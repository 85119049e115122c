package dev.lockstep.internal.spi.math;

/** An operand of an expression: a number or a dense matrix. */
public sealed interface Operand permits Operand.Scalar, Dense {
  /** A number, which is passed at each call and not compiled in. */
  record Scalar(double value) implements Operand {}
}
