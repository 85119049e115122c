package dev.lockstep.internal.spark;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Units;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers a job's executors. If it has to wait, it holds those that are there until it is closed,
 * as they would idle out in turn if they started far enough apart. Not thread safe.
 */
final class Muster implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Muster.class);
  private static final Duration POLL = Duration.ofMillis(20);
  private static final long NOTICE_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final Cluster cluster;
  private final SparkSettings settings;
  private final ExecutorCensus census;
  private final boolean onGpus;
  private final Watch watch;
  private final ExecutorHold held;

  Muster(
      Cluster cluster, SparkSettings settings, ExecutorCensus census, boolean onGpus, Watch watch) {
    this.watch = watch;
    this.cluster = cluster;
    this.settings = settings;
    this.census = census;
    this.onGpus = onGpus;
    this.held = cluster.hold();
  }

  /** Waits for executors that are still starting, and returns at least that many seats. */
  Seating await(OptionalInt ranks) {
    int needed = ranks.orElse(1);
    Duration limit = cluster.options().get(Setting.START_TIMEOUT);
    Wait wait = watch.start("executors to start");
    OptionalInt expected = settings.expectedExecutors();
    ExecutorDemand demand =
        cluster.isDynamic()
            ? new ExecutorDemand(
                cluster.context(),
                cluster.profileId(),
                settings.executorsFor(ranks, onGpus),
                settings.mostExecutors())
            : null;
    for (long notice = NOTICE_NANOS; ; pause(wait)) {
      List<LiveExecutor> executors = cluster.executors();
      Seating seating = cluster.seating(executors);
      if (demand != null) {
        expected = OptionalInt.of(demand.press(executors.size(), seating.seats().size(), needed));
        census.noteDemand(expected.getAsInt());
      }
      boolean settled = census.isSettled(executors, expected);
      boolean enough = seating.seats().size() >= needed;
      boolean spread = ranks.isPresent() && seating.defaultRanks() >= needed;
      boolean late = wait.elapsedNanos() + 2 * POLL.toNanos() >= limit.toNanos();
      if (enough && (spread || settled || late)) {
        return seating;
      }
      // A standalone cluster of unknown size may still grow, so only a complete one refuses now.
      if (ExecutorCensus.isComplete(executors, expected)) {
        throw new IllegalArgumentException(cluster.shortage(seating, needed));
      }
      if (late) {
        throw new LockstepTimeoutException(
            "%s Only %d executor(s) started within %s (%s)."
                .formatted(
                    cluster.shortage(seating, needed),
                    executors.size(),
                    Units.duration(limit),
                    Setting.START_TIMEOUT));
      }
      if (wait.elapsedNanos() > notice) {
        notice += NOTICE_NANOS;
        LOG.warn(
            "Waiting for executors to start: {} have, with {}.", executors.size(), seating.count());
      }
    }
  }

  @Override
  public void close() {
    held.close();
  }

  private void pause(Wait wait) {
    wait.sleep(POLL);
    if (cluster.isDynamic()) {
      LiveExecutor.registered(cluster.context(), settings, cluster.profileId())
          .forEach(executor -> held.add(executor.id()));
    }
  }
}
