package dev.lockstep.internal.cpu;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.util.OffHeap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A set of sends and receives that make progress together: in order with one peer, in any order
 * between peers.
 */
final class Exchange {
  private final Transport transport;
  private final Map<Integer, Deque<Transfer>> sends = new LinkedHashMap<>();
  private final Map<Integer, Deque<Transfer>> receives = new LinkedHashMap<>();

  /** What is left of one message. */
  private static final class Transfer {
    long address;
    long bytes;

    Transfer(long address, long bytes) {
      this.address = address;
      this.bytes = bytes;
    }
  }

  private interface Mover {
    int move(int peer, long address, long bytes);
  }

  Exchange(Transport transport) {
    this.transport = transport;
  }

  void send(long address, long bytes, int peer) {
    sends.computeIfAbsent(peer, key -> new ArrayDeque<>()).add(new Transfer(address, bytes));
  }

  void receive(long address, long bytes, int peer) {
    receives.computeIfAbsent(peer, key -> new ArrayDeque<>()).add(new Transfer(address, bytes));
  }

  void run() {
    if (sends.isEmpty() && receives.isEmpty()) {
      return;
    }
    copyOwn();
    Wait stall = null;
    while (!sends.isEmpty() || !receives.isEmpty()) {
      boolean sent = advance(sends, transport::write);
      boolean received = advance(receives, transport::read);
      stall = sent || received ? null : transport.idle(stall, sends.keySet(), receives.keySet());
    }
  }

  private void copyOwn() {
    Deque<Transfer> sources = sends.remove(transport.rank());
    Deque<Transfer> targets = receives.remove(transport.rank());
    while (sources != null && targets != null && !sources.isEmpty()) {
      Transfer source = sources.remove();
      Transfer target = targets.remove();
      if (source.address != target.address) {
        OffHeap.copy(target.address, source.address, source.bytes);
      }
    }
  }

  private static boolean advance(Map<Integer, Deque<Transfer>> byPeer, Mover mover) {
    boolean moved = false;
    for (var peers = byPeer.entrySet().iterator(); peers.hasNext(); ) {
      Map.Entry<Integer, Deque<Transfer>> peer = peers.next();
      Transfer first = peer.getValue().element();
      int bytes = mover.move(peer.getKey(), first.address, first.bytes);
      moved |= bytes > 0;
      first.address += bytes;
      first.bytes -= bytes;
      if (first.bytes == 0) {
        peer.getValue().remove();
        if (peer.getValue().isEmpty()) {
          peers.remove();
        }
      }
    }
    return moved;
  }
}
