package dev.lockstep.internal.spark.placement;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorKeepAlive;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorRequester;
import dev.lockstep.internal.util.Units;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Waits for a job's executors to start. While it waits, it keeps those that are there from dynamic
 * allocation, since they would idle out in turn if they started far enough apart. Not thread safe.
 */
public final class ExecutorAwaiter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorAwaiter.class);
  private static final Duration POLL = Duration.ofMillis(20);
  private static final long NOTICE_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final ClusterView cluster;
  private final SparkSettings settings;
  private final ExecutorArrivals arrivals;

  private final WaitPolicy policy;
  private final ExecutorKeepAlive held;

  ExecutorAwaiter(ClusterView cluster, ExecutorArrivals arrivals, WaitPolicy policy) {
    this.policy = policy;
    this.cluster = cluster;
    this.settings = cluster.settings();
    this.arrivals = arrivals;

    this.held = cluster.keepAlive();
  }

  /** Waits for executors that are still starting, and returns at least that many slots. */
  public SlotOffers await(OptionalInt ranks) {
    int needed = ranks.orElse(1);
    Duration limit = cluster.options().get(Setting.START_TIMEOUT);
    Wait wait = policy.start("executors to start");
    OptionalInt expected = settings.expectedExecutors();
    ExecutorRequester demand =
        settings.isDynamic()
            ? new ExecutorRequester(
                cluster.context(),
                cluster.profileId(),
                settings.executorsFor(ranks, cluster.backend().usesGpus()),
                settings.mostExecutors())
            : null;
    for (long notice = NOTICE_NANOS; ; pause(wait)) {
      List<LiveExecutor> executors = cluster.executors();
      SlotOffers offers = cluster.offers(executors);
      if (demand != null) {
        expected = OptionalInt.of(demand.request(executors.size(), offers.slots().size(), needed));
        arrivals.noteDemand(expected.getAsInt());
      }
      boolean settled = arrivals.isSettled(executors, expected);
      boolean enough = offers.slots().size() >= needed;
      boolean spread = ranks.isPresent() && offers.defaultRanks() >= needed;
      boolean late = wait.elapsedNanos() + 2 * POLL.toNanos() >= limit.toNanos();
      if (enough && (spread || settled || late)) {
        return offers;
      }
      // A standalone cluster of unknown size may still grow, so only a complete one refuses now.
      if (ExecutorArrivals.isComplete(executors, expected)) {
        throw new IllegalArgumentException(cluster.shortage(offers, needed));
      }
      if (late) {
        throw new LockstepTimeoutException(
            "%s Only %d executor(s) started within %s (%s)."
                .formatted(
                    cluster.shortage(offers, needed),
                    executors.size(),
                    Units.duration(limit),
                    Setting.START_TIMEOUT));
      }
      if (wait.elapsedNanos() > notice) {
        notice += NOTICE_NANOS;
        LOG.warn(
            "Waiting for executors to start: {} have, with {}.", executors.size(), offers.count());
      }
    }
  }

  @Override
  public void close() {
    held.close();
  }

  private void pause(Wait wait) {
    wait.sleep(POLL);
    if (settings.isDynamic()) {
      LiveExecutor.registered(cluster.context(), settings, cluster.profileId())
          .forEach(executor -> held.add(executor.id()));
    }
  }
}
