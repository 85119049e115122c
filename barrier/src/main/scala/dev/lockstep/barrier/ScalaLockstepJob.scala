package dev.lockstep.barrier

import dev.lockstep.{Communicator, CtaPolicy}
import org.apache.spark.rdd.RDD
import scala.reflect.ClassTag

/** A `LockstepJob` with Scala's functions and iterators, from `asScala()`. Each
  * method does what the one of its name does there. Only Lockstep extends it.
  */
abstract class ScalaLockstepJob[T] {
  // Signatures only, and none with a Seq: this one class file serves Scala 2.12 and 2.13.

  def ranks(count: Int): ScalaLockstepJob[T]

  def option(key: String, value: String): ScalaLockstepJob[T]

  def ctaPolicy(policy: CtaPolicy): ScalaLockstepJob[T]

  def run[R: ClassTag](function: (Communicator, Iterator[T]) => R): Array[R]

  def foreach(function: (Communicator, Iterator[T]) => Unit): Unit

  def mapPartitions[R: ClassTag](
      function: (Communicator, Iterator[T]) => Iterator[R]
  ): RDD[R]
}
