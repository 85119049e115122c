package dev.lockstep.internal.net;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.net.Message.Kind;
import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.util.Threads;
import java.io.IOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The TCP channel over which ranks agree on small values and tell each other of a failure, whatever
 * their tasks and devices are doing. It is a star: rank 0's reader thread puts proposals in one
 * order and relays them, so every rank sees the same decision. Thread safe; only {@link
 * #awaitSpread} blocks.
 */
public final class ControlChannel implements AutoCloseable {
  /** How often {@link Listener#onTick} is called. */
  public static final Duration TICK = Duration.ofMillis(50);

  private static final int TICKS_PER_HEARTBEAT = 5;
  private static final Duration SILENCE = TICK.multipliedBy(4 * TICKS_PER_HEARTBEAT);

  /**
   * The receiver of text messages and ticks. It runs under the channel's lock, mostly on the
   * channel's thread, so it must not block.
   */
  public interface Listener {
    void onText(int from, String text);

    void onTick();
  }

  /** Only the keys of the latest few stages are ever asked for. */
  private static final int REMEMBERED_KEYS = 64;

  private final int rank;
  private final int size;
  private final IntFunction<String> nameOf;
  private final Selector selector;
  private final List<SocketChannel> sockets;

  /**
   * The links whose peers are still sending. An ended link's socket stays open, since closing it
   * would tell the peer that all ranks know of the failure.
   */
  @GuardedBy("this")
  private final List<Link> links = new ArrayList<>();

  @GuardedBy("this")
  private final Map<String, String> decisions = new LinkedHashMap<>();

  @GuardedBy("this")
  private final Map<String, Integer> votes = new HashMap<>();

  private final CountDownLatch allLinksEnded = new CountDownLatch(1);

  @GuardedBy("this")
  private Runnable onFailure = () -> {};

  @GuardedBy("this")
  private @Nullable Listener listener;

  @GuardedBy("this")
  private long ticks;

  private volatile @Nullable Failure failure;
  private volatile boolean leaving;

  /** Takes over the connections, which are keyed by peer: all of them on rank 0, else only 0. */
  public ControlChannel(
      int rank, int size, Map<Integer, Connection> connections, IntFunction<String> nameOf)
      throws IOException {
    this.rank = rank;
    this.size = size;
    this.nameOf = nameOf;
    this.sockets = connections.values().stream().map(Connection::socket).toList();
    this.selector = Selector.open();
    for (Map.Entry<Integer, Connection> entry : connections.entrySet()) {
      Link link = new Link(entry.getKey(), entry.getValue());
      link.socket().register(selector, SelectionKey.OP_READ, link);
      links.add(link);
    }
  }

  /** Starts reading. {@code atFailure} runs at the first failure, and must not block. */
  public synchronized void start(Listener receiver, Runnable atFailure) {
    listener = receiver;
    onFailure = atFailure;
    if (links.isEmpty()) {
      allLinksEnded.countDown();
    } else {
      Threads.start("control", this::read);
    }
  }

  /** Makes this the key's value, unless another reaches rank 0 first. */
  public synchronized void propose(String key, String value) {
    submit(new Message(Kind.PROPOSE, key, value));
  }

  /** Makes this the key's value if every rank votes before anyone proposes. */
  public synchronized void vote(String key, String value) {
    submit(new Message(Kind.VOTE, key, value));
  }

  /** Returns the key's value, or null while this rank knows none. */
  public synchronized @Nullable String decision(String key) {
    return decisions.get(key);
  }

  /** Returns the first failure that this rank caused or heard of. */
  public @Nullable Failure failure() {
    return failure;
  }

  /** Sends text to a rank's listener: from any rank to rank 0, or from rank 0 to any. */
  public synchronized void tell(int to, String text) {
    Message message = new Message(Kind.TEXT, "", text);
    if (to == rank) {
      handle(rank, message);
    }
    links.stream().filter(link -> link.peer() == to).forEach(link -> link.send(message));
  }

  /** Runs a step that must not interleave with the listener's. It must not block. */
  public synchronized void lockAndRun(Runnable step) {
    step.run();
  }

  /** Returns whether a rank that this one has a socket to has missed several heartbeats. */
  public synchronized boolean isSilent(int peer) {
    return links.stream()
        .anyMatch(link -> link.peer() == peer && link.silentNanos() > SILENCE.toNanos());
  }

  /** Returns whether a rank has given up the communicator in good order. */
  public boolean isLeaving() {
    return leaving;
  }

  /** Tells every rank of a failure, unless one is already known. */
  public synchronized void fail(Failure reason) {
    if (failure == null) {
      failure = reason;
      for (Link link : links) {
        link.send(new Message(Kind.FAILED, "", reason.encode()));
        if (rank != 0) {
          link.stopSending(); // The acknowledgement that rank 0 waits for.
        }
      }
      onFailure.run();
    }
  }

  /** Tells every rank that the sockets may now close without that being a failure. */
  public synchronized void leave() {
    if (!leaving) {
      leaving = true;
      links.forEach(link -> link.send(new Message(Kind.LEAVING, "", "")));
    }
  }

  /**
   * After a failure, waits until every live rank knows of it. Rank 0 can tell once all its peers
   * have stopped sending, and the others once rank 0 has closed its sockets.
   */
  public boolean awaitSpread(Duration limit) throws InterruptedException {
    return allLinksEnded.await(limit.toNanos(), TimeUnit.NANOSECONDS);
  }

  @Override
  public synchronized void close() {
    Sockets.close(selector);
    sockets.forEach(Sockets::close);
    links.clear();
  }

  @GuardedBy("this")
  private void submit(Message message) {
    if (rank == 0) {
      handle(0, message);
    } else {
      links.forEach(link -> link.send(message));
    }
  }

  private void read() {
    try {
      long lastTick = System.nanoTime();
      drainAll();
      while (allLinksEnded.getCount() > 0) {
        selector.select(flushAll() ? TICK.toMillis() : 1);
        for (SelectionKey key : takeSelectedKeys()) {
          drain((Link) key.attachment());
        }
        if (System.nanoTime() - lastTick >= TICK.toNanos()) {
          lastTick = System.nanoTime();
          tick();
        }
      }
    } catch (ClosedSelectorException closed) {
      allLinksEnded.countDown();
    } catch (IOException | RuntimeException e) {
      fail(
          new Failure(
              Failure.Kind.LOST,
              "%s lost its control channel: %s.".formatted(nameOf.apply(rank), e)));
    }
  }

  /** Writes what the sockets take, and returns whether nothing is left to send. */
  private synchronized boolean flushAll() {
    links.stream().filter(Link::hasBacklog).forEach(Link::flush);
    return links.stream().noneMatch(Link::hasBacklog);
  }

  private synchronized void tick() {
    requireNonNull(listener).onTick();
    if (++ticks % TICKS_PER_HEARTBEAT == 0) {
      links.stream()
          .filter(link -> !link.hasBacklog())
          .forEach(link -> link.send(new Message(Kind.HEARTBEAT, "", "")));
    }
  }

  private synchronized List<SelectionKey> takeSelectedKeys() {
    List<SelectionKey> keys = List.copyOf(selector.selectedKeys());
    selector.selectedKeys().clear();
    return keys;
  }

  /** A handshake may have read ahead, and the selector does not show those bytes. */
  private synchronized void drainAll() {
    List.copyOf(links).forEach(this::drain);
  }

  private synchronized void drain(Link link) {
    if (!links.contains(link)) {
      return;
    }
    try {
      for (Message message = link.receive(); message != null; message = link.receive()) {
        handle(link.peer(), message);
      }
    } catch (IOException e) {
      links.remove(link);
      link.socket().keyFor(selector).cancel();
      if (!leaving) {
        fail(
            new Failure(
                Failure.Kind.LOST,
                "%s is gone (%s). Its executor has probably died: see that executor's log."
                    .formatted(nameOf.apply(link.peer()), e.getMessage())));
      }
      if (links.isEmpty()) {
        allLinksEnded.countDown();
      }
    }
  }

  @GuardedBy("this")
  private void handle(int from, Message message) {
    switch (message.kind()) {
      case VOTE -> {
        if (!decisions.containsKey(message.key())
            && votes.merge(message.key(), 1, Integer::sum) == size) {
          decide(message);
        }
      }
      case PROPOSE, DECIDED -> decide(message);
      case TEXT -> requireNonNull(listener).onText(from, message.value());
      case HEARTBEAT -> {}
      case FAILED -> fail(Failure.decode(message.value()));
      case LEAVING -> leave();
    }
  }

  @GuardedBy("this")
  private void decide(Message message) {
    if (decisions.putIfAbsent(message.key(), message.value()) != null) {
      return;
    }
    votes.remove(message.key());
    if (decisions.size() > REMEMBERED_KEYS) {
      decisions.remove(decisions.keySet().iterator().next());
    }
    if (rank == 0) {
      links.forEach(link -> link.send(new Message(Kind.DECIDED, message.key(), message.value())));
    }
  }
}
