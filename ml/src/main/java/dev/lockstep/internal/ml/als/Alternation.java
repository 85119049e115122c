package dev.lockstep.internal.ml.als;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.ratings.OwnRatings;
import dev.lockstep.internal.ml.ratings.RatingLoader;
import dev.lockstep.internal.ml.ratings.Side;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import dev.lockstep.internal.ml.train.Progress;
import dev.lockstep.internal.spark.shim.mllib.Sampling;
import dev.lockstep.internal.spark.shim.mllib.Sizes;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * One rank's part of a fit. In half a step it solves its own rows of one side, and an allgather
 * gives it the other ranks'. Not thread safe.
 */
final class Alternation {
  private static final int USERS = RatingLoader.USERS;
  private static final int ITEMS = RatingLoader.ITEMS;

  /** The factors are widened this many at a time for their Gram matrix. */
  private static final int WIDENED_REALS = 1 << 20;

  private final Communicator comm;
  private final AlsSettings settings;
  private final List<Side> sides;
  private final List<Matrix> factors;

  /** The users' factors after some iterations. The items' follow from them. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record State(int iterations, int[] ids, float[] factors) implements Serializable {}

  Alternation(Communicator comm, AlsSettings settings, List<Side> sides) {
    this.comm = comm;
    this.settings = settings;
    this.sides = sides;
    try {
      this.factors =
          sides.stream()
              .map(
                  side ->
                      comm.device()
                          .matrix(ElementType.FLOAT32, side.ids().length, settings.stride()))
              .toList();
    } catch (OutOfDeviceMemoryException e) {
      int users = sides.get(USERS).ids().length;
      int items = sides.get(ITEMS).ids().length;
      throw new IllegalArgumentException(
          "The factors of %d users and %d items at the rank %d take %s, which every device must hold. Lower the rank. %s"
              .formatted(
                  users,
                  items,
                  settings.rank(),
                  Sizes.format(((long) users + items) * settings.stride() * Float.BYTES),
                  e.getMessage()),
          e);
    }
  }

  /** It is collective. */
  void run(List<OwnRatings> ratings, AlsOps ops, Workers workers, Progress progress) {
    int[] ids = sides.get(USERS).ids();
    DeviceView users = factors.get(USERS).values();
    // Rows that are loaded again may have other users.
    Optional<State> saved =
        CheckpointSchedule.saved(comm, State.class).filter(state -> Arrays.equals(state.ids, ids));
    saved.ifPresentOrElse(state -> users.copyFrom(state.factors), () -> start(workers));
    int iterations = saved.map(State::iterations).orElse(0);
    CheckpointSchedule checkpoints =
        new CheckpointSchedule(comm, settings.checkpoints(), iterations);
    Matrix gram = comm.device().matrix(ElementType.FLOAT64, settings.rank(), settings.rank());
    while (iterations < settings.maxIter()) {
      for (int side : new int[] {ITEMS, USERS}) {
        if (settings.implicit()) {
          sumGram(own(1 - side).columns(0, settings.rank()), gram);
        }
        if (!ops.solve(
            ratings.get(side), factors.get(1 - side).values(), gram.values(), own(side).values())) {
          throw new IllegalArgumentException(
              "The equations of one %s are singular at regParam %s. Raise that, or lower the rank."
                  .formatted(side == USERS ? "user" : "item", settings.regParam()));
        }
        gather(side);
      }
      int done = ++iterations;
      progress.reached(done, settings.maxIter(), Double.NaN);
      if (done < settings.maxIter()) {
        checkpoints.offer(
            done,
            () -> Float.BYTES * (users.count() + ids.length),
            () -> new State(done, ids, users.toFloatArray()));
      }
    }
  }

  /** Returns the factors of this rank's rows of a side, with the zeros that fill them up. */
  Matrix own(int side) {
    return factors
        .get(side)
        .rows(sides.get(side).firstRows()[comm.rank()], sides.get(side).rows(comm.rank()));
  }

  /** The first half step replaces the items' factors without reading them. */
  private void start(Workers workers) {
    Random seeds = Sampling.generator(settings.seed());
    for (int side = USERS; side <= (settings.maxIter() == 0 ? ITEMS : USERS); side++) {
      int blocks = side == USERS ? settings.userBlocks() : settings.itemBlocks();
      FactorStart.write(
          factors.get(side),
          sides.get(side).ids(),
          settings.rank(),
          blocks,
          seeds.nextLong(),
          workers);
    }
  }

  private void sumGram(Matrix own, Matrix gram) {
    int step = Math.min(own.rows(), WIDENED_REALS / own.columns() + 1);
    gram.fill(0);
    try (DeviceBuffer reals =
        comm.device().allocate(ElementType.FLOAT64, (long) step * own.columns())) {
      for (int from = 0; from < own.rows(); from += step) {
        Matrix widened =
            reals.asMatrix(step, own.columns()).rows(0, Math.min(step, own.rows() - from));
        widened.copyFrom(own.rows(from, widened.rows()));
        gram.syrk(1, widened.transpose(), 1);
      }
    }
    if (comm.size() > 1) {
      Work unused = comm.allReduce(gram.values(), ReduceOp.SUM);
    }
  }

  private void gather(int side) {
    if (comm.size() > 1) {
      long[] counts =
          IntStream.range(0, comm.size())
              .mapToLong(rank -> (long) sides.get(side).rows(rank) * settings.stride())
              .toArray();
      comm.allGather(own(side).values(), factors.get(side).values(), counts).await();
    }
  }
}
