package dev.lockstep.internal.rank;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.Failure;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.DeviceInfo;
import dev.lockstep.internal.net.Connector;
import dev.lockstep.internal.net.Route;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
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

/** Takes a task from knowing only itself to holding a lease and a working communicator. */
public final class Bootstrap {
  private static final Logger LOG = LoggerFactory.getLogger(Bootstrap.class);
  private static final int SECRET_BYTES = 32;
  private static final int LONGEST_BACKOFF_MILLIS = 3000;

  private final RankSpec spec;
  private final Rendezvous rendezvous;
  private final Watch watch;

  private Bootstrap(RankSpec spec, Rendezvous rendezvous) {
    this.spec = spec;
    this.rendezvous = rendezvous;
    this.watch = spec.watch();
  }

  /** Every rank of the stage calls this. The caller must end what it returns. */
  public static Membership join(RankSpec spec, Slots slots, Rendezvous rendezvous) {
    Membership membership;
    try {
      membership = new Bootstrap(spec, rendezvous).join(slots);
    } catch (RuntimeException e) {
      LockstepException named = spec.explain(e);
      spec.report(Failure.of(named));
      throw named;
    }
    membership.start();
    return membership;
  }

  /**
   * The ranks take all leases or none. Two stages that each kept some and waited for the rest would
   * deadlock, so after a miss all let go, and back off by a time that differs between stages.
   */
  private Membership join(Slots slots) {
    Wait queue =
        Watch.of(spec.who(), spec.options(), Setting.QUEUE_TIMEOUT, watch.check())
            .start("another job to release the stage's GPUs");
    SplittableRandom jitter = new SplittableRandom(spec.stage().hashCode());
    for (int round = 0; ; round++) {
      Slots.Claim claim = slots.claim(spec, round == 0);
      Slot slot = claim.slot();
      Membership membership = null;
      try {
        Group group = agree(slot, claim.leased(), round == 0);
        if (group != null) {
          slot.memory().prepare(spec.options(), watch.start("the device's earlier work"));
          membership = new Membership(new Session(spec, slot, group));
          return membership;
        }
      } catch (RuntimeException e) {
        if (claim.leased() && !slot.isBusy()) {
          // Peers may have agreed to reuse it, and be sending already.
          slot.failGroup(spec.explain(e));
        }
        throw e;
      } finally {
        if (membership == null && claim.leased()) {
          slot.release();
        }
      }
      queue.sleep(
          Duration.ofMillis(
              jitter.nextInt(Math.min(LONGEST_BACKOFF_MILLIS, 50 << Math.min(round, 8)))));
    }
  }

  /** Returns the stage's communicator, or null if a rank did not get its lease. */
  private @Nullable Group agree(Slot slot, boolean leased, boolean firstRound) {
    Group cached = leased ? worthReusing(slot) : null;
    if (firstRound && cached != null && cached.rejoin(spec.stage(), watch)) {
      return cached;
    }
    try (Connector connector = Connector.listen(spec.device().host(), spec.rank(), spec.size())) {
      List<Member> members =
          meet(slot.memory().info(), connector.port(), leased && !slot.isBusy(), cached);
      Member.checkCompatible(members, spec.options().get(Setting.SHARE_GPUS));
      spec.backend().checkLoaded(spec.options(), spec.device());
      if (!members.stream().allMatch(Member::leased)) {
        return null;
      }
      if (cached != null
          && members.stream().allMatch(member -> member.cachedGroup().equals(cached.id()))) {
        return cached;
      }
      return build(slot, members, connector);
    }
  }

  private @Nullable Group worthReusing(Slot slot) {
    Group cached = slot.reusableGroup(spec.groupKey());
    if (cached != null && cached.isBloated()) {
      cached.decline(spec.stage());
      return null;
    }
    return cached;
  }

  private List<Member> meet(DeviceInfo device, int port, boolean leased, @Nullable Group cached) {
    Member self =
        new Member(
            spec.rank(),
            spec.executor(),
            spec.device().host(),
            port,
            device.uuid(),
            device.sharingId(),
            device.library(),
            device.unreducible(),
            leased,
            cached == null ? "" : cached.id(),
            spec.rank() == 0 ? newSecret() : "");
    if (spec.size() == 1) {
      return List.of(self);
    }
    List<String> all =
        rendezvous.allGather(
            self.encode(), watch.start("the stage's other tasks to ask for their communicator"));
    return IntStream.range(0, all.size())
        .mapToObj(rank -> Member.decode(rank, all.get(rank)))
        .toList();
  }

  private Group build(Slot slot, List<Member> members, Connector connector) {
    Wait clock = watch.start("the device's previous communicator to shut down");
    slot.discardGroup(clock);
    Map<Route, SocketChannel> sockets =
        connector.connect(
            Route.of(spec.rank(), spec.size(), !spec.backend().usesGpus()),
            peer -> new InetSocketAddress(members.get(peer).host(), members.get(peer).port()),
            Base64.getDecoder().decode(members.get(0).secret()),
            watch);
    Group group = Group.over(sockets, spec, members, slot.memory());
    slot.keep(group, spec.seatKey());
    group.connect(spec, watch);
    LOG.info(
        "{} built a {} communicator of {} ranks on {} in {} ms",
        spec.who(),
        spec.backend().name(),
        spec.size(),
        slot.memory().info().name(),
        clock.elapsedNanos() / 1_000_000);
    return group;
  }

  private static String newSecret() {
    byte[] secret = new byte[SECRET_BYTES];
    new SecureRandom().nextBytes(secret);
    return Base64.getEncoder().encodeToString(secret);
  }
}
