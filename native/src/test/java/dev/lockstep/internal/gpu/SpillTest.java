package dev.lockstep.internal.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.DeviceView;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.resident.BlockMover;
import dev.lockstep.internal.resident.PartitionWriter;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.resident.TaskShard;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.testing.LocalRanks;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests resident data that has spilled to pinned host memory. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class SpillTest {
  private static final int COUNT = 50_000;
  private static final Map<String, String> SMALL_DEVICE = Map.of("maxDeviceMemory", "256k");

  @Test
  void blocksLargerThanTheDeviceMoveAndCopyAndAreFreed() {
    FakeHost host = new FakeHost();
    long[] values = new Random(1).longs(COUNT).toArray();
    ResidentStore.Key loaded = new ResidentStore.Key(1, 0, 0);
    ResidentStore.Key moved = new ResidentStore.Key(1, 1, 1);
    try (LocalRanks ranks = host.ranks(2)) {
      try (PartitionWriter writer = writer(ranks, loaded)) {
        writer.add(LongBuffer.allocate(COUNT));
        writer.add(LongBuffer.wrap(values));
        writer.add(LongBuffer.allocate(COUNT));
        writer.commit();
      }
      ranks.check(
          SMALL_DEVICE,
          comm -> {
            ResidentStore store = ranks.store(comm.rank());
            new BlockMover(store, comm)
                .run(
                    List.of(
                        new BlockMover.Move(0, 0, loaded, 8L * COUNT, Long.MAX_VALUE, 1, moved)));
            if (comm.rank() == 1) {
              try (TaskShard shard = store.open(comm, List.of(moved))) {
                List<DeviceView> views = new ArrayList<>();
                shard.forEachBlock(block -> views.add(block.buffer(0)));
                assertThat(shard.isStreamed()).isTrue();
                assertThat(views).hasSize(2);
                views.get(1).copyFrom(views.get(0));
                views.get(0).copyFrom(new long[COUNT]);
                assertThat(views.get(1).toLongArray()).isEqualTo(values);
                assertThat(views.get(0).toLongArray()).containsOnly(0);
              }
            }
          });
    }
    assertThat(host.misuses).isEmpty();
    assertThat(host.openResources()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {COUNT, 400_001})
  void memoryThatCannotBePinnedIsReportedAsFull(int count) {
    FakeHost host = new FakeHost();
    host.failAt("cuMemHostRegister", 2);
    try (LocalRanks ranks = host.ranks(1);
        PartitionWriter writer = writer(ranks, new ResidentStore.Key(1, 0, 0))) {
      writer.add(LongBuffer.allocate(count));

      assertThatThrownBy(() -> writer.add(LongBuffer.allocate(count)))
          .isInstanceOf(OutOfDeviceMemoryException.class)
          .hasMessageContaining("maxSpillMemory")
          .cause()
          .hasMessageContaining("cuMemHostRegister");
    }
    assertThat(host.misuses).isEmpty();
    assertThat(host.openResources()).isEmpty();
  }

  private static PartitionWriter writer(LocalRanks ranks, ResidentStore.Key key) {
    Options options = Options.of(SMALL_DEVICE);
    DeviceRequest device = new DeviceRequest("0", true, LocalRanks.HOST, options, name -> "");
    WaitPolicy policy = WaitPolicy.of("A loader", options, Setting.TIMEOUT, () -> {});
    return ranks.store(0).writer(key, 0, ranks.implementation(), device, policy);
  }
}
