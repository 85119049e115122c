package dev.lockstep.internal.bootstrap;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.comm.CachedCommunicator;
import dev.lockstep.internal.comm.DeviceLease;
import dev.lockstep.internal.comm.DeviceRegistry;
import dev.lockstep.internal.comm.PeerInfo;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.comm.Rendezvous;
import dev.lockstep.internal.config.Encryption;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.net.Connector;
import dev.lockstep.internal.net.Endpoint;
import dev.lockstep.internal.net.Port;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.task.RankContext;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The start of a rank: it leases the device, and reuses the cached communicator or builds one with
 * its peers.
 */
public final class Bootstrap {
  private static final Logger LOG = LoggerFactory.getLogger(Bootstrap.class);
  private static final int SECRET_BYTES = 32;
  private static final int LONGEST_BACKOFF_MILLIS = 3000;

  private final RankSpec spec;
  private final Rendezvous rendezvous;
  private final WaitPolicy policy;

  private Bootstrap(RankSpec spec, Rendezvous rendezvous) {
    this.spec = spec;
    this.rendezvous = rendezvous;
    this.policy = spec.policy();
  }

  /**
   * Joins the stage's communicator. Every rank calls this, and must finish or abandon what it
   * returns.
   */
  public static RankLifecycle join(RankSpec spec, DeviceRegistry registry, Rendezvous rendezvous) {
    RankLifecycle lifecycle;
    try {
      lifecycle = new Bootstrap(spec, rendezvous).join(registry);
    } catch (RuntimeException e) {
      LockstepException named = spec.explain(e);
      spec.report(Failure.of(named));
      throw named;
    }
    lifecycle.start();
    return lifecycle;
  }

  /**
   * Leases a device to a task that is no rank, which must finish or abandon what it returns. Its
   * {@link CachedCommunicator} only records failures: it is never connected, so NCCL makes nothing.
   */
  public static RankLifecycle withoutCommunicator(RankSpec spec, DeviceRegistry registry) {
    DeviceLease lease = null;
    RankLifecycle lifecycle = null;
    try {
      lease = registry.leaseToTask(spec);
      Wait wait = spec.policy().start("the device's earlier work");
      CachedCommunicator unconnected = lease.reusableComm(spec.cacheKey());
      if (unconnected == null) {
        lease.discardComm(wait);
        PeerInfo self =
            describe(
                spec,
                lease.deviceContext().info(),
                Endpoint.none(spec.device().host()),
                true,
                null);
        unconnected =
            CachedCommunicator.over(null, Map.of(), spec, List.of(self), lease.deviceContext());
        lease.keep(unconnected, spec.placementKey());
      }
      lease.deviceContext().prepare(spec.options(), wait);
      lifecycle = new RankLifecycle(new RankContext(spec, lease, unconnected));
    } catch (RuntimeException e) {
      throw spec.explain(e);
    } finally {
      if (lifecycle == null && lease != null) {
        lease.release();
      }
    }
    lifecycle.start();
    return lifecycle;
  }

  /**
   * The ranks take all leases or none. Two stages that each kept some and waited for the rest would
   * deadlock, so after a miss all let go, and back off by a time that differs between stages.
   */
  private RankLifecycle join(DeviceRegistry registry) {
    Wait leaseWait =
        WaitPolicy.of(spec.who(), spec.options(), Setting.QUEUE_TIMEOUT, policy.check())
            .start("another job to release the stage's GPUs");
    SplittableRandom jitter = new SplittableRandom(spec.stage().hashCode());
    for (int round = 0; ; round++) {
      DeviceRegistry.LeaseAttempt attempt = registry.tryLease(spec, round == 0);
      DeviceLease lease = attempt.lease();
      RankLifecycle lifecycle = null;
      try {
        CachedCommunicator cachedComm = agree(lease, attempt.leased(), round == 0);
        if (cachedComm != null) {
          lease.deviceContext().prepare(spec.options(), policy.start("the device's earlier work"));
          lifecycle = new RankLifecycle(new RankContext(spec, lease, cachedComm));
          return lifecycle;
        }
      } catch (RuntimeException e) {
        if (attempt.leased() && !lease.isBusy()) {
          // Peers may have agreed to reuse it, and be sending already.
          lease.failComm(spec.explain(e));
        }
        throw e;
      } finally {
        if (lifecycle == null && attempt.leased()) {
          lease.release();
        }
      }
      leaseWait.sleep(
          Duration.ofMillis(
              jitter.nextInt(Math.min(LONGEST_BACKOFF_MILLIS, 50 << Math.min(round, 8)))));
    }
  }

  /** Returns the stage's communicator, or null if a rank did not get its lease. */
  private @Nullable CachedCommunicator agree(
      DeviceLease lease, boolean leased, boolean firstRound) {
    CachedCommunicator cached = leased ? worthReusing(lease) : null;
    if (firstRound && cached != null && cached.rejoin(spec.stage(), policy)) {
      return cached;
    }
    Port port =
        spec.size() == 1
            ? null
            : Port.open(
                spec.device().host(),
                spec.options().get(Setting.PORTS),
                spec.size(),
                Encryption.isOn(spec.device().sparkConf()));
    Connector connector = null;
    try {
      List<PeerInfo> peers =
          exchangePeerInfo(
              lease.deviceContext().info(),
              port == null ? Endpoint.none(spec.device().host()) : port.endpoint(),
              leased && !lease.isBusy(),
              cached);
      check(peers);
      if (!peers.stream().allMatch(PeerInfo::leased)) {
        return null;
      }
      if (cached != null
          && peers.stream().allMatch(peer -> peer.cachedCommId().equals(cached.id()))) {
        return cached;
      }
      Wait wait = policy.start("the device's previous communicator to shut down");
      lease.discardComm(wait);
      if (port != null) {
        connector =
            new Connector(
                port,
                spec.rank(),
                peers.stream().map(PeerInfo::endpoint).toList(),
                Base64.getDecoder().decode(peers.get(0).secret()));
      }
      return build(lease, peers, connector, wait);
    } finally {
      if (port != null && connector == null) {
        port.close();
      }
    }
  }

  private void check(List<PeerInfo> peers) {
    PeerInfo.checkCompatible(peers, spec.options().get(Setting.SHARE_GPUS));
    spec.backend().checkLoaded(spec.options(), spec.device());
    if (PeerInfo.spanMachines(peers)) {
      Encryption.checkBetweenHosts(
          spec.options(), spec.device().sparkConf(), spec.backend().usesGpus());
    }
  }

  private @Nullable CachedCommunicator worthReusing(DeviceLease lease) {
    CachedCommunicator cached = lease.reusableComm(spec.cacheKey());
    if (cached != null && cached.hasTooManySplits()) {
      cached.decline(spec.stage());
      return null;
    }
    return cached;
  }

  private List<PeerInfo> exchangePeerInfo(
      DeviceInfo device, Endpoint endpoint, boolean leased, @Nullable CachedCommunicator cached) {
    PeerInfo self = describe(spec, device, endpoint, leased, cached);
    if (spec.size() == 1) {
      return List.of(self);
    }
    List<String> all =
        rendezvous.allGather(
            self.encode(), policy.start("the stage's other tasks to ask for their communicator"));
    return IntStream.range(0, all.size())
        .mapToObj(rank -> PeerInfo.decode(rank, all.get(rank)))
        .toList();
  }

  /** Takes over the connector, which is null for a rank alone. */
  private CachedCommunicator build(
      DeviceLease lease, List<PeerInfo> peers, @Nullable Connector connector, Wait wait) {
    CachedCommunicator cachedComm;
    try {
      Map<Integer, Connection> star = connector == null ? Map.of() : connector.awaitControl(policy);
      cachedComm = CachedCommunicator.over(connector, star, spec, peers, lease.deviceContext());
    } catch (RuntimeException e) {
      try (connector) {
        throw e;
      }
    }
    if (connector != null && spec.backend().usesGpus()) {
      connector.stop();
    }
    lease.keep(cachedComm, spec.placementKey());
    cachedComm.connect(spec, policy);
    LOG.info(
        "{} built a {} communicator of {} ranks on {} in {} ms",
        spec.who(),
        spec.backend().name(),
        spec.size(),
        lease.deviceContext().info().name(),
        wait.elapsedNanos() / 1_000_000);
    return cachedComm;
  }

  private static PeerInfo describe(
      RankSpec spec,
      DeviceInfo device,
      Endpoint endpoint,
      boolean leased,
      @Nullable CachedCommunicator cached) {
    return new PeerInfo(
        spec.rank(),
        spec.executor(),
        endpoint,
        device.uuid(),
        device.sharingId(),
        device.library(),
        device.unreducible(),
        leased,
        cached == null ? "" : cached.id(),
        spec.rank() == 0 ? newSecret() : "");
  }

  private static String newSecret() {
    byte[] secret = new byte[SECRET_BYTES];
    new SecureRandom().nextBytes(secret);
    return Base64.getEncoder().encodeToString(secret);
  }
}
