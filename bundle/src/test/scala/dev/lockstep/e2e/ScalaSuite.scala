package dev.lockstep.e2e

import dev.lockstep._
import dev.lockstep.barrier.Lockstep
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

/** Compiled against the bundle by each Spark's own Scala. */
class ScalaSuite {
  private def numbers = App.SPARK.sc.parallelize(1 to 4, 2)

  @Test def runGivesAnArrayOfPrimitives(): Unit = {
    val sums: Array[Double] =
      Lockstep.on(numbers).asScala().ranks(2).run { (comm, rows) =>
        val sum = Array(rows.sum.toDouble)
        comm.allReduce(sum, ReduceOp.SUM)
        sum(0)
      }
    assertEquals(List(10.0, 10.0), sums.toList)
  }

  @Test def mapPartitionsGivesAnRddOfPrimitives(): Unit = {
    val scaled = Lockstep.on(numbers).asScala().mapPartitions { (comm, rows) =>
      rows.map(_ * comm.size)
    }
    val all: Array[Int] = scaled.collect()
    assertEquals(List(2, 4, 6, 8), all.toList)
  }

  @Test def foreachRunsOnEveryRank(): Unit = {
    val ranks = App.SPARK.sc.longAccumulator
    Lockstep.on(numbers).asScala().foreach((_, _) => ranks.add(1))
    assertEquals(2L, ranks.sum)
  }

  @Test def aGridOfEstimatorParametersLoadsOnce(): Unit = {
    val logistic: ml.LogisticRegression =
      new ml.LogisticRegression()
        .setThresholds(Array(1, 2))
        .setLabelCol("label")
        .setRanks(2)
    val grid = Seq(1, 2).map(n =>
      org.apache.spark.ml.param.ParamMap(logistic.maxIter -> n)
    )
    val data = Frames.of(RandomRows.of(0, 50, 3, 2, RandomRows.Form.DENSE), 2)
    val before = EstimatorApiSuite.loads()
    assertEquals(
      Seq(1, 2),
      logistic.fit(data, grid).map(_.summary.totalIterations)
    )
    assertEquals(before + 1, EstimatorApiSuite.loads())
  }

  @Test def theJavaBuilderTakesAScalaLambda(): Unit =
    assertEquals(
      "[0, 1]",
      Lockstep.on(numbers).run[String]((comm, _) => comm.rank.toString).toString
    )

  @Test def aBarrierTaskOfTheUsersOwnGetsACommunicator(): Unit = {
    val largest = numbers.barrier().mapPartitions { rows =>
      val max = Array(rows.max)
      Lockstep.communicator().allReduce(max, ReduceOp.MAX)
      max.iterator
    }
    assertEquals(List(4, 4), largest.collect().toList)
  }
}
