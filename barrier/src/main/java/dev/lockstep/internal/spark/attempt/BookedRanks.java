package dev.lockstep.internal.spark.attempt;

import dev.lockstep.Communicator;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotAllocator;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.rpc.AttemptReports;
import dev.lockstep.internal.spark.serde.RankResult;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;

/** The slots that one attempt of a job has booked, and the barrier stages that it runs on them. */
public final class BookedRanks {
  private final JobRunner runner;
  private final JobContext job;
  private final SlotOffers offers;
  private final SlotAllocator.Booking booking;

  /** A function whose results any of Spark's serialisers can take to the driver. */
  private record Packing<T, R>(RankFunction<T, Iterator<R>> function)
      implements RankFunction<T, Iterator<@Nullable Object>> {
    @Override
    public Iterator<@Nullable Object> call(Communicator comm, Iterator<T> rows) throws Exception {
      List<@Nullable Object> packed = new ArrayList<>();
      function
          .call(comm, rows)
          .forEachRemaining(result -> packed.add(RankResult.pack(result, SparkEnv.get())));
      return packed.iterator();
    }
  }

  BookedRanks(JobRunner runner, JobContext job, SlotOffers offers, SlotAllocator.Booking booking) {
    this.runner = runner;
    this.job = job;
    this.offers = offers;
    this.booking = booking;
  }

  JobContext job() {
    return job;
  }

  /** Returns the slots by rank. */
  public List<RankSlot> slots() {
    return booking.slots();
  }

  /** Returns what ends a wait for other jobs. */
  public WaitPolicy queuePolicy() {
    return runner.queuePolicy();
  }

  /** Throws if the job was cancelled while it had no Spark job of tasks. */
  public void checkCancelled() {
    runner.checkCancelled();
  }

  /** Runs the job's last stage. The function returns one result, or none if it is misplaced. */
  public <T, R> AttemptResult<List<R>> run(RDD<T> rows, RankFunction<T, Iterator<R>> function) {
    return submit(rows, function, false, booking::returned);
  }

  /** The same with no rows, and each rank on its slot's own GPU, whichever Spark gives its task. */
  public <R> AttemptResult<List<R>> runOnSlots(RankFunction<Object, Iterator<R>> function) {
    return submit(noRows(), function, true, booking::returned);
  }

  /** The same again, for a stage after which the slots are still needed. */
  public <R> AttemptResult<List<R>> prepareOnSlots(RankFunction<Object, Iterator<R>> function) {
    return submit(noRows(), function, true, rank -> {});
  }

  private RDD<Object> noRows() {
    return JavaSparkContext.fromSparkContext(job.spark())
        .parallelize(List.of(), slots().size())
        .rdd();
  }

  @SuppressWarnings("unchecked") // The function returned them.
  private <T, R> AttemptResult<List<R>> submit(
      RDD<T> rows, RankFunction<T, Iterator<R>> function, boolean exactGpus, IntConsumer returned) {
    try (AttemptReports reports = job.services().endpoint().openAttempt()) {
      RDD<@Nullable Object> stage =
          job.planner()
              .attemptStage(
                  rows,
                  offers,
                  slots(),
                  exactGpus,
                  runner.driverClient(reports),
                  new Packing<>(function));
      try {
        return new StageMonitor<>(job, stage, slots(), returned, reports, this::checkCancelled)
            .collect()
            .map(
                results ->
                    results.stream()
                        .map(result -> (R) RankResult.unpack(result, job.spark()))
                        .toList());
      } finally {
        reports.endCheckpoints().ifPresent(runner.checkpoints()::keep);
      }
    }
  }
}
