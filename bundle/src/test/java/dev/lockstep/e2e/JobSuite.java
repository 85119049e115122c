package dev.lockstep.e2e;

import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.Lockstep;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** The driver's API over RDDs. */
class JobSuite {
  @Test
  void theFirstJobWaitsForAllExecutors() {
    assertThat(App.FIRST_JOB).isEqualTo(Collections.nCopies(App.defaultRanks(), App.backend()));
  }

  @Test
  void aJobSumsAndBroadcastsDeviceBuffers() {
    List<Double> byRank =
        Lockstep.on(App.numbers(10, 3))
            .ranks(2)
            .option("timeout", "30s")
            .run(
                (comm, rows) -> {
                  double[] local = {comm.rank(), comm.size()};
                  try (DeviceBuffer buffer = comm.device().upload(local)) {
                    comm.allReduce(buffer, ReduceOp.SUM);
                    comm.broadcast(buffer, 0).await();
                    return buffer.toDoubleArray()[0];
                  }
                });
    assertThat(byRank).containsExactly(1.0, 1.0);
  }

  @Test
  void rankIGetsPartitionIWithNoShuffle() {
    // These rows cannot be serialised, so a shuffle would fail under Java's serialiser.
    JavaRDD<Optional<Integer>> rows = App.numbers(5, 2).map(Optional::of);
    assertThat(
            Lockstep.on(rows.rdd())
                .ranks(2)
                .<String>run(
                    (comm, all) ->
                        Probes.rows(comm, all).stream().map(Optional::get).toList().toString()))
        .containsExactly("[0, 1]", "[2, 3, 4]");
  }

  @Test
  void anyOtherInputReachesTheRanksExactlyOnce() {
    JavaRDD<Integer> half = App.numbers(50, 1);
    for (JavaRDD<Integer> input :
        List.of(
            App.numbers(100, 7),
            App.numbers(100, 1),
            App.numbers(1, 3),
            App.numbers(100, 6).coalesce(2),
            half.union(half.map(x -> x + 50)),
            App.SPARK.<Integer>emptyRDD())) {
      List<List<Integer>> byRank = Lockstep.on(input).ranks(2).run(Probes::rows);
      assertThat(byRank).hasSize(2);
      assertThat(byRank.stream().flatMap(List::stream))
          .containsExactlyInAnyOrderElementsOf(input.collect());
    }
  }

  @Test
  void aPairRddGivesTuplesAndAResultMayBeNull() {
    JavaPairRDD<Integer, String> pairs =
        App.numbers(2, 2).mapToPair(x -> new Tuple2<>(x, x == 0 ? null : "one"));
    assertThat(Lockstep.on(pairs).ranks(2).<String>run((comm, rows) -> rows.next()._2()))
        .containsExactly(null, "one");
  }

  @Test
  void foreachRunsOnEveryRank() {
    LongAccumulator totals = App.SPARK.sc().longAccumulator();
    App.job(3).foreach((comm, rows) -> totals.add(Probes.total(comm, rows)));
    assertThat(totals.value()).isEqualTo(9);
  }

  @Test
  void theLazyFormRunsAtAnActionAndItsIteratorMayCommunicate() {
    LongAccumulator runs = App.SPARK.sc().longAccumulator();
    JavaRDD<Long> sums =
        Lockstep.on(App.numbers(4, 2))
            .ranks(2)
            .mapPartitions(
                (comm, rows) -> {
                  runs.add(1);
                  return Probes.rows(comm, rows).stream()
                      .map(row -> Probes.total(comm, List.of(row).iterator()))
                      .iterator();
                });
    assertThat(runs.value()).isZero();
    assertThat(sums.map(sum -> sum * 10).collect()).containsExactly(20L, 40L, 20L, 40L);
    assertThat(Lockstep.on(sums).ranks(2).run(Probes::total)).containsExactly(12L, 12L);
  }

  @Test
  void aBarrierTaskOfTheUsersOwnGetsACommunicator() {
    for (int job = 0; job < 2; job++) {
      assertThat(
              Probes.<String>inOwnBarrierStage(
                  App.numbers(4, 2),
                  rows -> {
                    Communicator comm = Lockstep.communicator();
                    long[] sent = {comm.rank() + 7};
                    comm.broadcast(sent, 1);
                    comm.barrier();
                    return comm.rank()
                        + " "
                        + sent[0]
                        + " "
                        + Probes.total(Lockstep.communicator(), rows);
                  }))
          .containsExactly("0 8 6", "1 8 6");
    }
  }

  @Test
  void aBarrierTaskOfTheUsersOwnFailsIfTheRanksDisagree() {
    assertThatThrownBy(
            () ->
                Probes.inOwnBarrierStage(
                    App.numbers(2, 2),
                    rows -> {
                      Lockstep.communicator().allReduce(new int[1], rows.next() == 0 ? MIN : MAX);
                      return true;
                    }))
        .hasMessageContaining("different calls");
  }

  @Test
  void insideAJobTheTasksCommunicatorIsTheJobs() {
    assertThat(App.job(2).<Boolean>run((comm, rows) -> Lockstep.communicator() == comm))
        .containsOnly(true);
  }

  @Test
  void outsideABarrierTaskThereIsNoCommunicator() {
    assertThatThrownBy(Lockstep::communicator)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("runs no Spark task");
    assertThat(
            App.numbers(1, 1).map(x -> catchThrowable(Lockstep::communicator).getMessage()).first())
        .contains("not in a barrier stage");
  }

  @Test
  void aFailureNamesItsRankAndTheNextJobWorks() {
    assertThatThrownBy(
            () ->
                App.job(2)
                    .foreach(
                        (comm, rows) -> {
                          if (comm.rank() == 1) {
                            throw new IOException("the disk is full");
                          }
                          comm.barrier();
                        }))
        .isInstanceOf(LockstepException.class)
        .hasMessageStartingWith("Rank 1 (executor")
        .hasMessageContaining("IOException: the disk is full");
    assertThat(App.job(2).run(Probes::total)).containsExactly(1L, 1L);
  }

  @Test
  void badRequestsAreRefusedOnTheDriver() {
    assertThatThrownBy(() -> App.job(5).run(Probes::total))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("5 rank(s)", "4 task slots", "ranks(4)");
    assertThatThrownBy(() -> App.job(1).ranks(0)).isInstanceOf(IllegalArgumentException.class);
    Object unserialisable = new Object();
    assertThatThrownBy(() -> App.job(1).run((comm, rows) -> unserialisable.hashCode()))
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll("not serializable", "java.lang.Object");
  }

  /** Not serialisable, as most records are not. */
  record Summary(int rank, List<String> names, Optional<Set<Integer>> keys) {
    static Summary of(int rank) {
      return new Summary(
          rank, Collections.nCopies(2, "a"), Optional.of(new HashMap<>(Map.of(rank, 0)).keySet()));
    }
  }

  @Test
  void aRecordOfAnyCollectionsCrossesBetweenRanksAndToTheDriver() {
    assumeFalse(App.SPARK.getConf().getBoolean("spark.kryo.registrationRequired", false));
    assertThat(App.job(2).<Summary>run((comm, rows) -> Summary.of(comm.rank())))
        .containsExactly(Summary.of(0), Summary.of(1));
    assertThat(
            App.job(2)
                .<List<Summary>>run((comm, rows) -> comm.allGatherObjects(Summary.of(comm.rank()))))
        .containsOnly(List.of(Summary.of(0), Summary.of(1)));
    assertThat(App.job(1).<Tuple2<Object, Object>>run((comm, rows) -> new Tuple2<>(null, "b")))
        .containsExactly(new Tuple2<>(null, "b"));
  }

  @Test
  void aResultOfTheUsersClassReachesAThreadThatLacksTheUsersJars() {
    assumeFalse(App.SPARK.getConf().getBoolean("spark.kryo.registrationRequired", false));
    Executor plain =
        body -> {
          Thread thread = new Thread(body);
          thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
          thread.start();
        };
    assertThat(
            CompletableFuture.supplyAsync(
                    () -> App.job(1).run((comm, rows) -> Summary.of(0)), plain)
                .join())
        .containsExactly(Summary.of(0));
  }

  @Test
  void anErrorIsAtTheUsersLineThoughALibraryThrewIt() {
    assertThatThrownBy(() -> App.job(1).run((comm, rows) -> Integer.parseInt("x")))
        .hasMessageMatching(".*NumberFormatException.*, at dev.lockstep.e2e.JobSuite.*");
    assertThatThrownBy(() -> App.job(1).foreach((comm, rows) -> comm.broadcast(new int[1], 7)))
        .hasMessageMatching(".*The root is 7.*, at dev.lockstep.e2e.JobSuite.*");
  }

  @Test
  void sparksListOfJobsHasTheUsersLineAndWhatRuns() {
    try (StartedJobs jobs = new StartedJobs()) {
      App.job(1).run(Probes::total);
      App.job(1).load(Residents::load).close();
      App.SPARK.setJobDescription("mine");
      App.job(1).foreach((comm, rows) -> {});
      App.SPARK.setJobDescription(null);
      App.numbers(1, 1).count();
      assertThat(jobs.labels())
          .map(label -> label.replaceFirst(":\\d+$", ""))
          .containsExactly(
              "Lockstep: run, run at JobSuite.java",
              "Lockstep: load, load at JobSuite.java",
              "mine, foreach at JobSuite.java",
              "null, count at JobSuite.java");
    }
  }
}
