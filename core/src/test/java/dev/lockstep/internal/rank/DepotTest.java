package dev.lockstep.internal.rank;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Communicator;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.DeviceRequest;
import dev.lockstep.internal.cpu.CpuBackend;
import dev.lockstep.testing.LocalRanks;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Which copies an executor keeps, in the orders that speculation and slow tasks produce. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class DepotTest {
  private final LocalRanks ranks = LocalRanks.onCpu(1);
  private final Depot depot = ranks.store(0);

  @AfterEach
  void stop() {
    ranks.close();
  }

  @Test
  void ofTwoAttemptsOnlyTheChosenOneStaysEvenIfTheOtherEndsLater() {
    load(new Depot.Key(1, 0, 10), 10);
    load(new Depot.Key(1, 0, 11), 11);
    load(new Depot.Key(1, 1, 13), 13);
    depot.sweep(1, 0, Set.of(11L));
    load(new Depot.Key(1, 0, 12), 12);

    assertThat(allocated()).as("the chosen one, and that of the next round").isEqualTo(2 * 64);
    assertThat(ranks.<Long>run(comm -> read(comm, new Depot.Key(1, 0, 11), () -> {})))
        .containsExactly(11L);
  }

  @Test
  void dataThatIsDroppedDuringARunLastsUntilThatEnds() {
    Depot.Key key = new Depot.Key(1, 0, 10);
    load(key, 10);
    Runnable drop =
        () -> {
          depot.sweep(1, Depot.LAST_ROUND, Set.of());
          assertThat(allocated()).isEqualTo(64);
        };

    assertThat(ranks.<Long>run(comm -> read(comm, key, drop))).containsExactly(10L);
    assertThat(allocated()).isZero();
  }

  private long read(Communicator comm, Depot.Key key, Runnable meanwhile) {
    long[] sum = {0};
    try (TaskShard shard = depot.open(comm, List.of(key))) {
      meanwhile.run();
      shard.forEachBlock(block -> sum[0] += block.buffer(0).toLongArray()[0]);
    }
    return sum[0];
  }

  private void load(Depot.Key key, long value) {
    DeviceRequest device =
        new DeviceRequest("0", false, LocalRanks.HOST, Options.DEFAULTS, setting -> "");
    Watch watch = Watch.of("A loader", Options.DEFAULTS, Setting.TIMEOUT, () -> {});
    try (Intake intake = depot.intake(key, 0, new CpuBackend(), device, watch)) {
      intake.add(LongBuffer.wrap(new long[] {value}));
      intake.commit();
    }
  }

  private long allocated() {
    return ranks.executor(0).memoryUse().stream().mapToLong(MemoryUse::allocated).sum();
  }
}
