package dev.lockstep.internal.spark.placement;

import dev.lockstep.internal.failure.Wait;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Hands out slots to an application's jobs, first come first served. Without it, concurrent stages
 * push each other's ranks onto the wrong executors. Thread safe.
 */
public final class SlotAllocator {
  private static final long POLL_MILLIS = 100;

  private final Set<RankSlot> taken = new HashSet<>();
  private final Set<Long> dataInUse = new HashSet<>();
  private final Deque<Waiter> waiting = new ArrayDeque<>();

  /**
   * What a job asks for.
   *
   * @param near by rank, the slot whose memory it needs; empty if any will do
   * @param data the resident data that it runs over, which serves one job at a time
   * @param urgent whether it goes before the jobs that wait, since they may wait for it
   */
  record Request(
      SlotOffers offered, int ranks, List<RankSlot> near, Set<Long> data, boolean urgent) {}

  /** A job in the queue. Two may make equal requests, so it is compared by identity. */
  private static final class Waiter {
    final Request request;

    Waiter(Request request) {
      this.request = request;
    }
  }

  /** Slots that stay taken until it is closed. */
  public final class Booking implements AutoCloseable {
    private final Request request;
    private final List<RankSlot> byRank;
    private final Set<RankSlot> held;
    private final boolean waited;

    private Booking(Request request, List<RankSlot> byRank, boolean waited) {
      this.request = request;
      this.byRank = byRank;
      this.held = new HashSet<>(byRank);
      this.waited = waited;
    }

    /** After a wait, the slots' executors may be gone. */
    public boolean hasWaited() {
      return waited;
    }

    public List<RankSlot> slots() {
      return request.near.isEmpty() ? byRank : request.near;
    }

    /** Frees the task slot of a rank that has returned. A GPU stays with its communicator. */
    public void returned(int rank) {
      if (!byRank.get(rank).gpu()) {
        free(byRank.get(rank));
      }
    }

    @Override
    public void close() {
      synchronized (SlotAllocator.this) {
        dataInUse.removeAll(request.data);
        byRank.forEach(this::free);
      }
    }

    private void free(RankSlot slot) {
      synchronized (SlotAllocator.this) {
        if (held.remove(slot)) {
          taken.remove(slot);
        }
        SlotAllocator.this.notifyAll();
      }
    }
  }

  synchronized Booking book(Request request, Wait wait) {
    Waiter waiter = new Waiter(request);
    waiting.add(waiter);
    try {
      for (boolean waited = false; ; waited = true) {
        List<RankSlot> slots = isNext(waiter) ? choose(request) : List.of();
        if (!slots.isEmpty()) {
          taken.addAll(slots);
          dataInUse.addAll(request.data);
          return new Booking(request, slots, waited);
        }
        wait.check();
        try {
          wait(POLL_MILLIS);
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt(); // The next check reports it.
        }
      }
    } finally {
      waiting.remove(waiter);
      notifyAll();
    }
  }

  /** A job that waits for its data holds no other back. */
  private boolean isNext(Waiter waiter) {
    return waiting.stream()
        .filter(other -> Collections.disjoint(other.request.data, dataInUse))
        .filter(other -> other == waiter || !waiter.request.urgent)
        .findFirst()
        .equals(Optional.of(waiter));
  }

  private List<RankSlot> choose(Request request) {
    return request.near.isEmpty()
        ? request.offered.choose(request.ranks, taken)
        : request.offered.chooseNear(request.near, taken);
  }
}
