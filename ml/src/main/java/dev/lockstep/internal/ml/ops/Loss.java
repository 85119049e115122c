package dev.lockstep.internal.ml.ops;

/**
 * The loss of one row as a function of its scores, written once for both backends.
 *
 * <p>The code is the body of a function of a {@link LossRow} named {@code row}, in the subset that
 * Java and CUDA C++ share. It sets the slope of each output and returns the loss, both without the
 * row's weight. It may call {@code abs}, {@code erf}, {@code erfinv}, {@code exp}, {@code log},
 * {@code log1p}, {@code max}, {@code min}, {@code pow} and {@code sqrt}, with arguments of one
 * type. The CPU backend compiles it with Janino, and a GPU into the kernels that read the rows.
 */
public record Loss(Shape shape, String code) {
  /** What the code promises, so that a backend can take a faster path. */
  public enum Shape {
    /** It has one output, and reads only its score, the label and the parameters. */
    POINTWISE,

    /** All of a row's slopes but one are zero. */
    ONE_SLOPE,

    GENERAL
  }
}
