package dev.lockstep.internal.spark;

import dev.lockstep.internal.Wait;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Hands out seats to an application's jobs, first come first served. Without it, concurrent stages
 * push each other's ranks onto the wrong executors. Thread safe.
 */
final class SeatQueue {
  private static final long POLL_MILLIS = 100;

  private final Set<Seat> taken = new HashSet<>();
  private final Deque<Object> waiting = new ArrayDeque<>();

  /** Seats that stay taken until it is closed. */
  final class Booking implements AutoCloseable {
    private final List<Seat> seats;

    private final boolean waited;

    private Booking(List<Seat> seats, boolean waited) {
      this.seats = seats;
      this.waited = waited;
    }

    /** After a wait, the seats' executors may be gone. */
    boolean hasWaited() {
      return waited;
    }

    List<Seat> seats() {
      return seats;
    }

    @Override
    public void close() {
      synchronized (SeatQueue.this) {
        seats.forEach(taken::remove);
        SeatQueue.this.notifyAll();
      }
    }
  }

  synchronized Booking book(Seating seating, int ranks, Wait wait) {
    Object ticket = new Object();
    waiting.add(ticket);
    try {
      for (boolean waited = false; ; waited = true) {
        List<Seat> seats = ticket.equals(waiting.peek()) ? seating.choose(ranks, taken) : List.of();
        if (!seats.isEmpty()) {
          taken.addAll(seats);
          return new Booking(seats, waited);
        }
        wait.check();
        try {
          wait(POLL_MILLIS);
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt(); // The next check reports it.
        }
      }
    } finally {
      waiting.remove(ticket);
      notifyAll();
    }
  }
}
