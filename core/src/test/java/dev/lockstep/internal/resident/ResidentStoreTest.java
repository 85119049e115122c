package dev.lockstep.internal.resident;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.cpu.CpuBackend;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.testing.LocalRanks;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Tests of which copies an executor keeps, in the orders that speculation and slow tasks produce.
 */
@SuppressWarnings("serial") // Its lambdas use its own members.
class ResidentStoreTest {
  private final LocalRanks ranks = LocalRanks.onCpu(1);
  private final ResidentStore store = ranks.store(0);

  @AfterEach
  void stop() {
    ranks.close();
  }

  @Test
  void ofTwoAttemptsOnlyTheChosenOneStaysEvenIfTheOtherEndsLater() {
    load(new ResidentStore.Key(1, 0, 10), 10);
    load(new ResidentStore.Key(1, 0, 11), 11);
    load(new ResidentStore.Key(1, 1, 13), 13);
    store.sweep(1, 0, Set.of(11L));
    load(new ResidentStore.Key(1, 0, 12), 12);

    assertThat(allocated()).as("the chosen one, and that of the next round").isEqualTo(2 * 64);
    assertThat(ranks.<Long>run(comm -> read(comm, new ResidentStore.Key(1, 0, 11), () -> {})))
        .containsExactly(11L);
  }

  @Test
  void dataThatIsDroppedDuringARunLastsUntilThatEnds() {
    ResidentStore.Key key = new ResidentStore.Key(1, 0, 10);
    load(key, 10);
    Runnable drop =
        () -> {
          store.sweep(1, ResidentStore.LAST_ROUND, Set.of());
          assertThat(allocated()).isEqualTo(64);
        };

    assertThat(ranks.<Long>run(comm -> read(comm, key, drop))).containsExactly(10L);
    assertThat(allocated()).isZero();
  }

  private long read(Communicator comm, ResidentStore.Key key, Runnable meanwhile) {
    long[] sum = {0};
    try (TaskShard shard = store.open(comm, List.of(key))) {
      meanwhile.run();
      shard.forEachBlock(block -> sum[0] += block.buffer(0).toLongArray()[0]);
    }
    return sum[0];
  }

  private void load(ResidentStore.Key key, long value) {
    DeviceRequest device =
        new DeviceRequest("0", false, LocalRanks.HOST, Options.DEFAULTS, setting -> "");
    WaitPolicy policy = WaitPolicy.of("A loader", Options.DEFAULTS, Setting.TIMEOUT, () -> {});
    try (PartitionWriter writer = store.writer(key, 0, new CpuBackend(), device, policy)) {
      writer.add(LongBuffer.wrap(new long[] {value}));
      writer.commit();
    }
  }

  private long allocated() {
    return ranks.executor(0).memoryUse().stream().mapToLong(MemoryUse::allocated).sum();
  }

  @Test
  void whatARunAllocatesSpillsAndEndsWithItsShard() {
    ResidentStore.Key key = new ResidentStore.Key(1, 0, 10);
    load(key, 10);
    long[] values = LongStream.range(0, 1 << 18).toArray();
    ranks.check(
        Map.of("maxDeviceMemory", "8m"),
        comm -> {
          try (TaskShard shard = store.open(comm, List.of(key))) {
            List<DeviceView> views =
                Stream.generate(() -> shard.allocate(ElementType.INT64, values.length))
                    .limit(6)
                    .toList();
            views.forEach(view -> view.copyFrom(values));
            assertThat(views).allMatch(view -> Arrays.equals(view.toLongArray(), values));
            assertThat(allocated()).isBetween(2L << 20, 8L << 20);
            assertThatThrownBy(() -> shard.allocate(ElementType.INT64, 1L << 42))
                .isInstanceOf(OutOfDeviceMemoryException.class)
                .hasMessageContaining("32.0 TiB");
          }
        });
    assertThat(allocated()).isEqualTo(64);
  }
}
