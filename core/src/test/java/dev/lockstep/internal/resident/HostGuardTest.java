package dev.lockstep.internal.resident;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.util.HostMemory;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class HostGuardTest {
  private static final long MIB = 1 << 20;

  @Test
  void smallBlocksAreRefusedBeforeTheyFillAContainerOnAnEmptyHost() {
    AtomicLong left = new AtomicLong(100 * MIB);
    HostGuard guard =
        new HostGuard(
            () ->
                List.of(
                    new HostMemory(500_000 * MIB, 512_000 * MIB),
                    new HostMemory(left.get(), 1000 * MIB)));
    assertThatThrownBy(
            () -> {
              for (; left.get() > 0; left.addAndGet(-MIB / 4)) {
                guard.check(MIB / 4, "A loader");
              }
            })
        .isInstanceOf(OutOfDeviceMemoryException.class)
        .hasMessageContainingAll("A loader", "left of 1000", "spark.executor.memoryOverhead");
    assertThat(left.get()).isBetween(42 * MIB, 51 * MIB);
    assertThatThrownBy(() -> guard.check(64, "The next"))
        .isInstanceOf(OutOfDeviceMemoryException.class);
  }
}
