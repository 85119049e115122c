package dev.lockstep.internal.comm;

import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PeerInfoTest {
  @Test
  void ranksWithDifferentLibrariesAreRefusedWithBothVersions() {
    List<PeerInfo> members = List.of(member(0, "NCCL 2.28.3"), member(1, "NCCL 2.28.9"));
    assertThatThrownBy(() -> PeerInfo.checkCompatible(members, false))
        .hasMessageContainingAll("executor e0", "2.28.3", "executor e1", "2.28.9", "libraryPath")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aUsersOwnBarrierMessageIsNotTakenForARank() {
    assertThat(PeerInfo.decode(1, member(1, "cpu").encode())).isEqualTo(member(1, "cpu"));
    assertThatThrownBy(() -> PeerInfo.decode(1, "hello"))
        .hasMessageContainingAll("rank 1", "allGather");
  }

  private static PeerInfo member(int rank, String library) {
    return new PeerInfo(
        rank,
        "e" + rank,
        "a",
        1,
        "GPU-" + rank,
        "",
        library,
        Set.of(FLOAT8_E4M3),
        true,
        "",
        "secret");
  }
}
