package dev.lockstep.internal.ml.train;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The link between a solver that runs on rank 0 alone, and the passes over the rows that all ranks
 * make for it. It is for solvers that call BLAS or LAPACK: those differ between hosts in their last
 * bits, so a solver on each rank would drift apart. A step is a broadcast and a reduce, and on one
 * rank neither. Not thread safe.
 */
public final class PassCoordinator {
  private static final int END = -1;
  private static final int WAIT = -2;

  private final Communicator comm;
  private final List<Pass> passes;

  /** The argument of the first pass, and then the pass to make, or END or WAIT. */
  private final double[] message;

  /**
   * A sum over one rank's rows.
   *
   * @param length of its argument, which it must not keep or change
   * @param sums how many it writes into the view of zeros that it is given
   */
  public record Pass(int length, int sums, BiConsumer<double[], DeviceView> local) {}

  private PassCoordinator(Communicator comm, List<Pass> passes) {
    this.comm = comm;
    this.passes = passes;
    this.message = new double[comm.size() == 1 ? 1 : passes.get(0).length + 1];
  }

  /**
   * Runs a solver on rank 0, and returns its result there.
   *
   * @param passes the most frequent first, since any other takes a second broadcast
   */
  public static <R> Optional<R> solve(
      Communicator comm, List<Pass> passes, Function<PassCoordinator, R> solver) {
    PassCoordinator coordinator = new PassCoordinator(comm, passes);
    if (comm.rank() > 0) {
      coordinator.serve();
      return Optional.empty();
    }
    R result = solver.apply(coordinator);
    coordinator.announce(END);
    return Optional.of(result);
  }

  /** Returns the sum of all ranks' passes. */
  public double[] sum(Pass pass, double[] argument) {
    int index = passes.indexOf(pass);
    if (comm.size() > 1 && index == 0) {
      System.arraycopy(argument, 0, message, 0, pass.length);
    }
    announce(index);
    if (comm.size() > 1 && index > 0) {
      comm.broadcast(argument, 0);
    }
    return reduce(pass, argument);
  }

  /** Starts the other ranks' timeouts again. */
  public void keepWaiting() {
    announce(WAIT);
  }

  private void announce(int request) {
    message[message.length - 1] = request;
    if (comm.size() > 1) {
      comm.broadcast(message, 0);
    }
  }

  private void serve() {
    while (true) {
      comm.broadcast(message, 0);
      int request = (int) message[message.length - 1];
      if (request == END) {
        return;
      }
      if (request != WAIT) {
        serve(passes.get(request), request == 0);
      }
    }
  }

  private void serve(Pass pass, boolean inMessage) {
    double[] argument = inMessage ? Arrays.copyOf(message, pass.length) : new double[pass.length];
    if (!inMessage) {
      comm.broadcast(argument, 0);
    }
    double[] unused = reduce(pass, argument);
  }

  /** Only rank 0 gets the sums. */
  private double[] reduce(Pass pass, double[] argument) {
    try (DeviceBuffer sums = comm.device().allocate(ElementType.FLOAT64, pass.sums)) {
      pass.local.accept(argument, sums);
      if (comm.size() > 1) {
        comm.reduce(sums, ReduceOp.SUM, 0).await();
      }
      return comm.rank() == 0 ? sums.toDoubleArray() : new double[0];
    }
  }
}
