package dev.lockstep.internal.collective;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.callcheck.RankSet;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.launch.Preconnect;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.task.RankContext;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The implementation of {@code Communicator.split}. It reuses the result of an earlier split with
 * the same arguments.
 */
final class Splitter {
  private final TaskDevice device;
  private final RankContext context;

  private final CommHandle parent;

  /** The arguments that one rank passed. */
  private record SplitArgs(int color, int key, String options) {
    byte[] encode() {
      return (color + "\n" + key + "\n" + options).getBytes(UTF_8);
    }

    static SplitArgs decode(byte[] bytes) {
      String[] fields = new String(bytes, UTF_8).split("\n", 3);
      return new SplitArgs(Integer.parseInt(fields[0]), Integer.parseInt(fields[1]), fields[2]);
    }
  }

  Splitter(TaskDevice device, CommHandle parent) {
    this.device = device;
    this.context = device.context();

    this.parent = parent;
  }

  Optional<CommHandle> split(
      int color, int key, Map<String, String> overrides, VarLengthExchange exchange) {
    if (color < Communicator.NO_COLOR) {
      throw new IllegalArgumentException(
          "The colour is %d. Pass 0 or more, or Communicator.NO_COLOR to join no part."
              .formatted(color));
    }
    Options options = options(overrides);
    List<byte[]> replies =
        exchange.allGather(
            Operation.SPLIT, new SplitArgs(color, key, options.communicatorKey()).encode());
    context.waiter().awaitMatched();
    List<SplitArgs> allArgs = replies.stream().map(SplitArgs::decode).toList();
    checkAlike(allArgs);
    Optional<CommHandle> part =
        context
            .waiter()
            .lockWhenIdleAndGet(
                () ->
                    parent
                        .splits()
                        .computeIfAbsent(allArgs.toString(), unknown -> make(allArgs, options)));
    part.ifPresent(
        handle -> context.failures().failOnError(() -> Preconnect.ifWanted(device, handle)));
    return part;
  }

  private Options options(Map<String, String> overrides) {
    Options given = Options.of(requireNonNull(overrides, "The options are null."));
    for (Setting<?> setting : given.given()) {
      if (!setting.isPerCommunicator()) {
        throw new IllegalArgumentException(
            "%s holds for a whole job, so a split cannot change it. Set it with the job's option()."
                .formatted(setting));
      }
    }
    Options options = parent.options().with(given);
    RankSpec spec = context.spec();
    Backends.check(spec.backend(), options);
    spec.backend().checkLoaded(options, spec.device());
    return options;
  }

  /**
   * Throws unless the ranks of each colour have the same options. All ranks throw alike, so the
   * communicator stays usable.
   */
  private static void checkAlike(List<SplitArgs> allArgs) {
    Map<Integer, Integer> firstOfColor = new HashMap<>();
    for (int rank = 0; rank < allArgs.size(); rank++) {
      SplitArgs args = allArgs.get(rank);
      Integer first = firstOfColor.putIfAbsent(args.color, rank);
      if (first != null
          && args.color != Communicator.NO_COLOR
          && !allArgs.get(first).options.equals(args.options)) {
        throw new IllegalArgumentException(
            "In a split, rank %d has the options %s, but rank %d has %s. Pass the same ones on all ranks of a colour."
                .formatted(first, allArgs.get(first).options, rank, args.options));
      }
    }
  }

  private Optional<CommHandle> make(List<SplitArgs> allArgs, Options options) {
    int color = allArgs.get(parent.rank()).color;
    List<Integer> members =
        IntStream.range(0, allArgs.size())
            .filter(rank -> color != Communicator.NO_COLOR && allArgs.get(rank).color == color)
            .boxed()
            .sorted(Comparator.comparingInt(rank -> allArgs.get(rank).key))
            .toList();
    RankSet whole = parent.rankSet();
    RankSet rankSet =
        new RankSet(
            (whole.id().isEmpty() ? "" : whole.id() + ".")
                + (parent.splits().size() + 1)
                + "/"
                + color,
            members.stream().map(whole.members()::get).toList());
    return Optional.ofNullable(
            parent
                .backendComm()
                .split(members, options, context.policy(), "the ranks of a split to connect"))
        .map(
            backendComm ->
                new CommHandle(rankSet, members.indexOf(parent.rank()), backendComm, options));
  }
}
