package dev.lockstep.examples

import dev.lockstep.ReduceOp
import dev.lockstep.barrier.Lockstep
import org.apache.spark.{SparkConf, SparkContext}

/** Finds an exact median without sorting. Each step of a bisection is one
  * allreduce, where plain Spark would need a job.
  */
object Median {
  def main(args: Array[String]): Unit = {
    val spark = new SparkContext(new SparkConf().setAppName("Lockstep Median"))
    val squares = spark.range(0, 100001).map(n => n * n)

    val byRank = Lockstep.on(squares).asScala().run { (comm, rows) =>
      val own = rows.toArray
      def overAll(value: Long, op: ReduceOp): Long = {
        val cell = Array(value)
        comm.allReduce(cell, op)
        cell(0)
      }

      val half = (overAll(own.length.toLong, ReduceOp.SUM) + 1) / 2
      var low = 0L
      var high = overAll(own.foldLeft(0L)(math.max), ReduceOp.MAX)
      while (low < high) {
        val middle = low + (high - low) / 2
        val upToIt = overAll(own.count(_ <= middle).toLong, ReduceOp.SUM)
        if (upToIt >= half) high = middle else low = middle + 1
      }
      low
    }

    println(s"the median is ${byRank.head}")
    spark.stop()
  }
}
