package dev.lockstep.internal.spark.job;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.placement.ClusterView;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkJobInfo;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.JavaSparkStatusTracker;

/**
 * What one job works with on the driver.
 *
 * @param name starts the descriptions in Spark's list of jobs
 */
public record JobContext(String name, ClusterView cluster, DriverServices services) {
  public SparkContext spark() {
    return cluster.context();
  }

  public Options options() {
    return cluster.options();
  }

  public StagePlanner planner() {
    return new StagePlanner(cluster, services.taskProfiles());
  }

  /** Returns the stages of a Spark job, or none if Spark does not list it yet. */
  public List<Integer> stagesOf(int sparkJob) {
    SparkJobInfo job = statusTracker().getJobInfo(sparkJob);
    return job == null ? List.of() : IntStream.of(job.stageIds()).boxed().toList();
  }

  /** Returns the running tasks of all stages of these Spark jobs. */
  public Set<TaskListener.Task> runningTasks(List<Integer> sparkJobs) {
    return sparkJobs.stream()
        .flatMap(job -> stagesOf(job).stream())
        .flatMap(stage -> services.tasks().running(stage).stream())
        .collect(Collectors.toSet());
  }

  public JavaSparkStatusTracker statusTracker() {
    return JavaSparkContext.fromSparkContext(spark()).statusTracker();
  }
}
