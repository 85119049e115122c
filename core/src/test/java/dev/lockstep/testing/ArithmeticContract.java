package dev.lockstep.testing;

/**
 * What every backend's matrices promise. It is apart from {@link Contract} since it needs a real
 * compiler and BLAS, and gains nothing from many ranks.
 */
public interface ArithmeticContract
    extends MatrixContract, ProductContract, ExpressionContract, BadArithmeticContract {}
