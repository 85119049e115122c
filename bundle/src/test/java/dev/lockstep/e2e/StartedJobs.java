package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThatCode;

import dev.lockstep.internal.spark.shim.SparkMethod;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.StageInfo;

/** Records the Spark jobs and tasks that start while it is open. */
final class StartedJobs extends SparkListener implements AutoCloseable {
  private final List<String> labels = new CopyOnWriteArrayList<>();
  private final AtomicInteger tasks = new AtomicInteger();

  StartedJobs() {
    catchUp();
    App.SPARK.sc().addSparkListener(this);
  }

  /** Returns each job's description and call site, as Spark's list of jobs shows them. */
  List<String> labels() {
    catchUp();
    return labels;
  }

  int tasks() {
    catchUp();
    return tasks.get();
  }

  @Override
  public void onJobStart(SparkListenerJobStart job) {
    List<StageInfo> stages =
        new SparkMethod(SparkListenerJobStart.class, "stageInfos")
            .callForList(StageInfo.class, job);
    labels.add(
        job.properties().getProperty("spark.job.description")
            + ", "
            + Collections.max(stages, Comparator.comparing(StageInfo::stageId)).name());
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart task) {
    tasks.incrementAndGet();
  }

  @Override
  public void close() {
    App.SPARK.sc().removeSparkListener(this);
  }

  private static void catchUp() {
    assertThatCode(() -> App.SPARK.sc().listenerBus().waitUntilEmpty()).doesNotThrowAnyException();
  }
}
