package dev.lockstep.internal.rocm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.testing.LocalRanks;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What differs on AMD's GPUs, on fake ones. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class RcclBackendTest {
  private final FakeAmdHost host = new FakeAmdHost();
  private final LocalRanks ranks = host.ranks(2);

  @AfterEach
  void nothingLeaksOrIsMisused() {
    ranks.close();
    assertThat(host.openResources()).isEmpty();
    assertThat(host.misuses).isEmpty();
  }

  @Test
  void aRankHasItsGpusWarpAndLeavesTheThreadsDeviceAsItWas() {
    ranks.assign(rank -> rank == 0 ? "3" : "GPU-00000000000000a1");
    assertThat(
            ranks.<String>run(
                comm -> {
                  new FakeHip(host.cuda).hipSetDevice(2);
                  comm.allReduce(new int[1], ReduceOp.SUM);
                  assertThat(host.cuda.current()).isEqualTo(2);
                  assertThat(comm.device().warpSize()).isEqualTo(64);
                  return comm.device().name();
                }))
        .containsExactly("GPU 3 (Fake)", "GPU 1 (Fake)");
  }

  @Test
  void cardsWithoutAUuidAreToldApart() {
    ranks.assign(rank -> Integer.toString(2 + rank)).check(Communicator::barrier);
    assertThatThrownBy(() -> ranks.assign(rank -> "3").check(Communicator::barrier))
        .hasMessageContaining("both on GPU-127.0.0.1-0000:03:00.0");
  }

  @Test
  void addressesFollowRocmsVariableAndThenHips() {
    host.environment.putAll(
        Map.of(
            "ROCR_VISIBLE_DEVICES",
            "7,5,6,4",
            "HIP_VISIBLE_DEVICES",
            "3,1",
            "CUDA_VISIBLE_DEVICES",
            "0"));
    GpuLibraries libraries = host.libraries();
    assertThat(libraries.ordinal(assigned("4"))).isZero();
    assertThat(libraries.ordinal(assigned("5"))).isEqualTo(1);
    assertThatThrownBy(() -> libraries.ordinal(assigned("7")))
        .hasMessageContainingAll(
            "HIP sees", "ROCR_VISIBLE_DEVICES=7,5,6,4 and HIP_VISIBLE_DEVICES=3,1");
  }

  @Test
  void whatItLacksIsRefusedByName() {
    assertThatThrownBy(
            () ->
                ranks.check(
                    comm ->
                        comm.allReduce(
                            comm.device().allocate(ElementType.FLOAT8_E4M3, 1), ReduceOp.SUM)))
        .hasMessageContaining("rccl backend cannot reduce FLOAT8_E4M3");
    assertThatThrownBy(() -> ranks.check(Map.of("nChannelsPerNetPeer", "2"), Communicator::barrier))
        .hasMessageContainingAll("nChannelsPerNetPeer=2", "RCCL 2.28.0");
  }

  @Test
  void borrowedMemoryAndArgumentsAreChecked() {
    ranks.check(
        comm -> {
          Device device = comm.device();
          DeviceBuffer own = device.allocate(ElementType.INT32, 1);
          assertThatThrownBy(() -> device.borrow(4096, ElementType.INT32, 1))
              .hasMessageContaining("it is host memory");
          assertThatThrownBy(() -> device.borrow(own.address(), ElementType.INT32, 1 << 28))
              .hasMessageContaining("its allocation ends after");
          assertThatThrownBy(() -> device.compile("", "store").threads(1L << 32).launch(own, 1))
              .hasMessageContaining("4294967296 threads along x");
          assertThatThrownBy(() -> device.compile("", "store").launch(own, 1L))
              .hasMessageContaining("Parameter 2 of the kernel store has 4 bytes");
        });
  }

  private static DeviceRequest assigned(String address) {
    return new DeviceRequest(address, true, LocalRanks.HOST, Options.DEFAULTS, key -> "");
  }
}
