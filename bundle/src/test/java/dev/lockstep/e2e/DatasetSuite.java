package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.barrier.Lockstep;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;

/** The driver's API over Spark SQL. */
class DatasetSuite {
  private final SparkSession sql =
      SparkSession.builder().sparkContext(App.SPARK.sc()).getOrCreate();

  @Test
  void everyRowArrivesOnce() {
    Dataset<Long> hundred = sql.range(0, 100, 1, 2);
    assertThat(Lockstep.on(hundred).run(Probes::total)).containsExactly(4950L, 4950L);
    assertThat(Lockstep.on(hundred.union(hundred)).run(Probes::total))
        .containsExactly(9900L, 9900L);
    assertThat(Lockstep.on(hundred.where("false")).run(Probes::total)).containsExactly(0L, 0L);
    assertThat(
            Lockstep.on(hundred.selectExpr("id % 10 as digit").distinct())
                .<Integer>run((comm, rows) -> Probes.rows(comm, rows).size()))
        .satisfies(counts -> assertThat(counts.get(0) + counts.get(1)).isEqualTo(10));
  }

  @Test
  void aSettingOfTheSessionCounts() {
    sql.conf().set("spark.lockstep.maxDeviceMemory", "1k");
    try {
      assertThatThrownBy(
              () ->
                  Lockstep.on(sql.range(2))
                      .foreach((comm, rows) -> comm.device().allocate(INT8, 2000)))
          .hasMessageContaining("cap of 1.0 KiB");
    } finally {
      sql.conf().unset("spark.lockstep.maxDeviceMemory");
    }
  }

  /** Spark 4 runs a session's tasks under a class loader of their own. */
  @Test
  void theLazyFormCanFeedAQuery() {
    JavaRDD<Long> totals =
        App.job(2).mapPartitions((comm, rows) -> List.of(Probes.total(comm, rows)).iterator());
    assertThat(
            sql.createDataset(totals.rdd(), Encoders.LONG())
                .selectExpr("sum(value)")
                .collectAsList()
                .get(0)
                .getLong(0))
        .isEqualTo(2);
  }

  @Test
  void aQuerysOwnShuffleRunsOnce() {
    LongAccumulator read = App.SPARK.sc().longAccumulator();
    Dataset<Long> distinct =
        SparkSession.builder()
            .getOrCreate()
            .range(0, 100, 1, 3)
            .map(
                (MapFunction<Long, Long>)
                    id -> {
                      read.add(1);
                      return id % 10;
                    },
                Encoders.LONG())
            .distinct();
    assertThat(Lockstep.on(distinct).ranks(2).run(Probes::total)).containsExactly(45L, 45L);
    assertThat(read.value()).isEqualTo(100);
  }
}
