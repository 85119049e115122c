package dev.lockstep.internal.spark.attempt;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spark.placement.ClusterView;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A job's wait for Spark to have free task slots, with its deadline and its warnings. Not thread
 * safe.
 */
public final class SlotWait {
  private static final Logger LOG = LoggerFactory.getLogger(SlotWait.class);
  private static final long NOTICE_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final ClusterView cluster;
  private final String what;
  private @Nullable Wait wait;
  private long notices;

  /** {@code what} follows "waiting for". */
  public SlotWait(ClusterView cluster, String what) {
    this.cluster = cluster;
    this.what = what;
  }

  /** Notes that the job waits, and throws if it has for too long. */
  public void check() {
    wait = wait == null ? cluster.queuePolicy().start(what) : wait;
    wait.check();
    if (wait.elapsedNanos() / NOTICE_NANOS > notices) {
      notices++;
      LOG.warn("Waiting for {}. A steady stream of other jobs can keep this one out.", what);
    }
  }

  /** Notes that the job runs. */
  public void reset() {
    wait = null;
    notices = 0;
  }
}
