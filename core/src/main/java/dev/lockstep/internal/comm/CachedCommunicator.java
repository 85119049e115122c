package dev.lockstep.internal.comm;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.callcheck.CallChecker;
import dev.lockstep.internal.callcheck.RankSet;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.net.Connector;
import dev.lockstep.internal.net.ControlChannel;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.BackendComm;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One rank's communicator as the executor keeps it from task to task: the backend's communicator
 * with its splits, the control channel and the call checker. A failure on any rank ends it on all.
 * Thread safe.
 */
public final class CachedCommunicator {
  private static final Logger LOG = LoggerFactory.getLogger(CachedCommunicator.class);

  /** After this, a rank that has not acknowledged a failure is taken to be frozen. */
  private static final Duration SPREAD_LIMIT = Duration.ofSeconds(2);

  /**
   * How long a vote to reuse it may take. After that, the rendezvous costs less than waiting on.
   */
  private static final Duration REJOIN_LIMIT = Duration.ofSeconds(1);

  /** Each split holds device memory until the whole communicator is released. */
  private static final int SPLITS_KEPT = 16;

  private static final String YES = "yes";
  private static final String NO = "no";
  private static final String JOIN = "join ";

  private final String id;
  private final String key;
  private final List<PeerInfo> peers;
  private final @Nullable Connector connector;
  private final ControlChannel control;
  private final CallChecker checker;
  private final CommFamily family;
  private final Map<ElementType, PeerInfo> unreducible = new EnumMap<>(ElementType.class);
  private volatile @Nullable CommHandle handle;
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile boolean closed;
  private volatile @Nullable RuntimeException closeFailure;
  private volatile @Nullable LockstepException ownFailure;

  private CachedCommunicator(
      RankSpec spec,
      List<PeerInfo> peers,
      ControlChannel control,
      @Nullable Connector connector,
      DeviceContext deviceContext) {
    this.peers = peers;
    this.connector = connector;
    this.id = spec.stage();
    this.key = spec.cacheKey();
    this.control = control;
    this.checker = new CallChecker(control, spec.size(), rank -> peers.get(rank).toString());
    peers.forEach(peer -> peer.unreducible().forEach(type -> unreducible.putIfAbsent(type, peer)));
    this.family =
        deviceContext.family(
            new Peers(
                spec.rank(),
                spec.size(),
                route -> requireNonNull(connector).poll(route),
                (make, policy) -> share(spec.rank(), make, policy)));
  }

  /**
   * Returns a communicator that is not yet connected. It takes over the connector, if it has peers.
   */
  public static CachedCommunicator over(
      @Nullable Connector connector,
      Map<Integer, Connection> star,
      RankSpec spec,
      List<PeerInfo> peers,
      DeviceContext deviceContext) {
    try {
      ControlChannel control =
          new ControlChannel(spec.rank(), spec.size(), star, rank -> peers.get(rank).toString());
      CachedCommunicator cachedComm =
          new CachedCommunicator(spec, peers, control, connector, deviceContext);
      control.start(cachedComm.checker, cachedComm::close);
      return cachedComm;
    } catch (IOException e) {

      throw new BackendException("cannot open its control channel: " + e, e);
    }
  }

  public String id() {
    return id;
  }

  /** Returns all ranks, this one too. */
  public List<PeerInfo> peers() {
    return peers;
  }

  public CallChecker checker() {
    return checker;
  }

  public CommFamily family() {
    return family;
  }

  /** Returns the communicator of all ranks, once it is connected. */
  public CommHandle handle() {
    return requireNonNull(handle);
  }

  /** Returns a rank whose device cannot reduce this type, or null if all can. */
  public @Nullable PeerInfo unableToReduce(ElementType type) {
    return unreducible.get(type);
  }

  /**
   * Returns whether jobs have left so many splits that it should be built anew. The caller holds
   * the lease.
   */
  public boolean hasTooManySplits() {
    return handle().countSplits() > SPLITS_KEPT;
  }

  /** Votes against reuse, so that the ranks in {@link #rejoin} need not wait for this one. */
  public void decline(String stage) {
    control.propose(JOIN + stage, NO);
  }

  public void connect(RankSpec spec, WaitPolicy policy) {
    try {
      BackendComm backendComm = family.connect(spec.options(), policy.and(this::check));
      RankSet everyone = new RankSet("", IntStream.range(0, spec.size()).boxed().toList());
      handle = new CommHandle(everyone, spec.rank(), backendComm, spec.options());
    } catch (BackendException e) {
      check(); // If a peer failed first, its failure is the better one to throw.
      throw e;
    }
  }

  boolean serves(String cacheKey) {
    return key.equals(cacheKey) && isUsable();
  }

  /** Returns whether peers still run the stage that last used it, and so may need it. */
  boolean isBusy() {
    return isUsable() && checker.isBusy();
  }

  public boolean isUsable() {
    return control.failure() == null && !control.isLeaving();
  }

  /**
   * Votes over the control channel to reuse this communicator for a stage, which needs no
   * rendezvous. All ranks that call it get one answer, and it is yes only if every rank of the
   * communicator called it.
   */
  public boolean rejoin(String stage, WaitPolicy policy) {
    String question = JOIN + stage;
    control.vote(question, YES);
    Wait wait = policy.start("rank 0's executor to answer");
    boolean withdrawn = false;
    while (control.decision(question) == null && isUsable()) {
      if (!withdrawn
          && wait.elapsedNanos() > Math.min(REJOIN_LIMIT.toNanos(), policy.limit().toNanos() / 2)) {
        control.propose(question, NO);
        withdrawn = true;
      }
      wait.pause();
    }
    return YES.equals(control.decision(question));
  }

  /** Throws the first failure that this rank knows of, from whichever rank. */
  public void check() {
    LockstepException failure = failure();
    if (failure != null) {
      throw failure;
    }
  }

  /** Fails the communicator on every rank, and returns its first failure, which may be earlier. */
  public synchronized LockstepException fail(LockstepException failure) {
    if (control.failure() == null) {
      ownFailure = failure;
      control.fail(Failure.of(failure));
    }
    return requireNonNull(failure());
  }

  /** Starts to release everything, on a thread of its own because an abort can hang. */
  void close() {
    if (closing.compareAndSet(false, true)) {
      if (control.failure() == null) {
        control.leave();
      }
      Threads.start("abort", this::release);
    }
  }

  public boolean isClosed() {
    return closed;
  }

  /** Throws the exception with which the release failed, if it did. */
  void checkClosedWell() {
    RuntimeException failure = closeFailure;
    if (failure != null) {
      throw failure;
    }
  }

  public @Nullable Failure firstFailure() {
    return control.failure();
  }

  private @Nullable LockstepException failure() {
    Failure first = control.failure();
    LockstepException own = ownFailure;
    if (first == null) {
      return null;
    }
    return own != null && first.message().equals(own.getMessage())
        ? first.toException(Objects.requireNonNullElse(own.getCause(), own))
        : first.toPeerException();
  }

  private void release() {
    try {
      Cleanup.all(
          this::awaitSpread,
          control::close,
          family::abort,
          connector == null ? () -> {} : connector::close);
    } catch (RuntimeException e) {
      LOG.warn("Could not release a communicator", e);
      closeFailure = e;
    } finally {
      closed = true;
    }
  }

  /**
   * Waits until the peers know of the failure. That must come before the abort, which can complete
   * a peer's collective with garbage.
   */
  private void awaitSpread() {
    try {
      if (control.failure() != null && !control.awaitSpread(SPREAD_LIMIT)) {
        LOG.warn(
            "Not every rank acknowledged this failure: {}",
            requireNonNull(control.failure()).message());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Gives every rank the bytes that rank 0 makes, such as NCCL's unique id. */
  private byte[] share(int rank, Supplier<byte[]> make, WaitPolicy policy) {
    if (rank == 0) {
      control.propose("id", Base64.getEncoder().encodeToString(make.get()));
    }
    return Base64.getDecoder()
        .decode(awaitDecision("id", policy.start("rank 0 to name the communicator")));
  }

  private String awaitDecision(String question, Wait wait) {
    String decision = control.decision(question);
    while (decision == null) {
      wait.pause();
      decision = control.decision(question);
    }
    return decision;
  }
}
