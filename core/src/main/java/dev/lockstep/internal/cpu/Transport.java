package dev.lockstep.internal.cpu;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.net.Sockets;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.spi.comm.Route;
import dev.lockstep.internal.util.OffHeap;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The CPU backend's data sockets, which send and receive memory on the calling thread. One send can
 * be under way during receives, so two ranks that send to each other never both stall on full
 * socket buffers.
 *
 * <p>Only the stream's operations call it, one at a time; {@link #close} may come from any thread.
 */
final class Transport {
  /** The most bytes in one system call: few enough that sending and receiving take turns. */
  private static final int SLICE_BYTES = 256 << 10;

  /** From here a send is long enough to be worth waking a second thread. */
  static final int BACKGROUND_BYTES = 1 << 20;

  private static final long POLL_NANOS = 300_000;
  private static final int SELECT_MILLIS = 20;

  private final Peers peers;

  /** By peer and index, those that calls have used. */
  private final @Nullable Connection[][] connections;

  private final OffHeap.BufferView bufferView = new OffHeap.BufferView();
  private final BackgroundSend background = new BackgroundSend();

  /**
   * A second transport over the same sockets, for the background thread. It is null in that second
   * one.
   */
  private final @Nullable Transport second;

  private volatile @Nullable Selector selector;
  private boolean closed;
  private int[] members = {};
  private int rank;
  private @Nullable WaitPolicy policy;
  private Object call = "";
  private boolean bulk;
  private int sendPeer;
  private long sendAddress;
  private long sendBytes;

  Transport(Peers peers) {
    this(peers, new Transport(peers, null));
  }

  private Transport(Peers peers, @Nullable Transport second) {
    this.second = second;
    this.peers = peers;
    this.connections = new Connection[peers.size()][Route.DATA_SOCKETS];
  }

  int rank() {
    return rank;
  }

  int size() {
    return members.length;
  }

  synchronized void open() {
    try {
      selector = closed ? null : Selector.open();
      if (second != null) {
        second.open();
      }
    } catch (IOException e) {
      throw new BackendException("cannot open a selector: " + e, e);
    }
  }

  /**
   * Names the call that the following transfers belong to, and what ends their waits.
   *
   * @param members by rank in the call's communicator, the rank in the stage
   */
  void begin(int[] members, int rank, WaitPolicy policy, Object call) {
    this.members = members;
    this.rank = rank;
    this.policy = policy;
    this.call = call;
  }

  /**
   * Says how long the next messages are, which all ranks must say alike. Long ones get a socket for
   * each direction and a second thread. Short ones share a socket, so that each reply carries an
   * acknowledgement.
   */
  void expect(long messageBytes) {
    bulk = messageBytes >= BACKGROUND_BYTES;
  }

  /** Starts a send, which {@link #receive} keeps going and {@link #finishSend} completes. */
  void startSend(int peer, long address, long bytes) {
    Transport other = second;
    if (other == null || !bulk) {
      startHere(peer, address, bytes);
      return;
    }
    background.start(
        requireNonNull(policy),
        cancellable -> {
          other.begin(members, rank, cancellable, call);
          other.bulk = true;
          other.send(peer, address, bytes);
        });
  }

  /** After a failure, returns once nothing reads the operation's memory any more. */
  void giveUp() {
    background.cancel();
  }

  private void startHere(int peer, long address, long bytes) {
    sendPeer = peer;
    sendAddress = address;
    sendBytes = bytes;
  }

  void finishSend() {
    Wait stall = null;
    while (sendBytes > 0) {
      stall = push() ? null : idle(stall, Set.of(sendPeer), Set.of());
    }
    background.finish();
  }

  void send(int peer, long address, long bytes) {
    startHere(peer, address, bytes);
    finishSend();
  }

  void receive(int peer, long address, long bytes) {
    Wait stall = null;
    long done = 0;
    while (done < bytes) {
      boolean sent = push();
      int received = read(peer, address + done, bytes - done);
      done += received;
      stall =
          sent || received > 0
              ? null
              : idle(stall, sendBytes > 0 ? Set.of(sendPeer) : Set.of(), Set.of(peer));
    }
  }

  synchronized void close() {
    closed = true;
    if (selector != null) {
      Sockets.close(selector);
    }
    if (second != null) {
      second.close();
    }
  }

  /** Sends what the socket takes now, and returns how much that was. */
  int write(int peer, long address, long bytes) {
    try {
      Connection connection = bytes == 0 ? null : to(peer);
      return connection == null ? 0 : connection.write(slice(address, bytes));
    } catch (IOException e) {
      throw lost(peer, e);
    }
  }

  /** Receives what has arrived, and returns how much that was. */
  int read(int peer, long address, long bytes) {
    try {
      Connection connection = bytes == 0 ? null : from(peer);
      int received = connection == null ? 0 : connection.read(slice(address, bytes));
      if (received < 0) {
        throw new EOFException("the peer closed it");
      }
      return received;
    } catch (IOException e) {
      throw lost(peer, e);
    }
  }

  /**
   * Waits a little for any of these peers. The timeout runs from the last byte that moved.
   *
   * @param stall what the last call returned, or null if a byte has moved since
   */
  Wait idle(@Nullable Wait stall, Set<Integer> receivers, Set<Integer> senders) {
    if (stall != null && stall.elapsedNanos() < POLL_NANOS) {
      Wait.yieldCore();
      return stall;
    }
    int awaited = (senders.isEmpty() ? receivers : senders).iterator().next();
    if (stall == null) {
      return requireNonNull(policy).start(new Stall(members[awaited], call));
    }
    stall.check();
    background.check();
    Map<@Nullable Connection, Integer> interests = new HashMap<>();
    receivers.forEach(peer -> interests.put(to(peer), SelectionKey.OP_WRITE));
    senders.forEach(
        peer -> interests.merge(from(peer), SelectionKey.OP_READ, (one, other) -> one | other));
    // No selector shows that a new connection is there.
    boolean connecting = interests.remove(null) != null;
    try {
      for (Map.Entry<@Nullable Connection, Integer> interest : interests.entrySet()) {
        requireNonNull(interest.getKey()).socket().register(selector, interest.getValue());
      }
      requireNonNull(selector).select(key -> {}, connecting ? 1 : SELECT_MILLIS);
      for (Connection connection : interests.keySet()) {
        requireNonNull(connection).socket().register(selector, 0);
      }
    } catch (IOException e) {
      throw lost(awaited, e);
    }
    return stall;
  }

  private boolean push() {
    int sent = sendBytes == 0 ? 0 : write(sendPeer, sendAddress, sendBytes);
    sendAddress += sent;
    sendBytes -= sent;
    return sent > 0;
  }

  private ByteBuffer slice(long address, long bytes) {
    return bufferView.over(address, (int) Math.min(bytes, SLICE_BYTES));
  }

  private @Nullable Connection to(int peer) {
    return connection(members[peer], bulk && rank > peer ? 1 : 0);
  }

  private @Nullable Connection from(int peer) {
    return connection(members[peer], bulk && peer > rank ? 1 : 0);
  }

  private @Nullable Connection connection(int member, int index) {
    if (connections[member][index] == null) {
      connections[member][index] = peers.connections().apply(new Route(index, member));
    }
    return connections[member][index];
  }

  private BackendException lost(int peer, IOException cause) {
    return new BackendException(
            "it lost its connection to rank %d (%s) in %s. See that rank's executor log."
                .formatted(members[peer], cause.getMessage(), call),
            cause)
        .asLoss();
  }

  private record Stall(int peer, Object call) {
    @Override
    public String toString() {
      return "rank " + peer + " in " + call;
    }
  }
}
