package dev.lockstep.internal.ml.optim

import breeze.optimize.DiffFunction
import java.util.function.{Function => JavaFunction}

/** A Java function as Breeze takes one. Java cannot implement the trait, whose
  * two `apply` methods differ only in their result.
  */
final class BreezeFunction[T](valueAndGradient: JavaFunction[T, (Double, T)])
    extends DiffFunction[T] {
  override def calculate(point: T): (Double, T) = valueAndGradient.apply(point)
}
