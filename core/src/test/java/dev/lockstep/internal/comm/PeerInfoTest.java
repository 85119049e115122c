package dev.lockstep.internal.comm;

import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.net.Endpoint;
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

  @Test
  void aNameThatMeansLoopbackIsRefusedOnlyAmongSeveralMachines() {
    PeerInfo local = member(1, "cpu", new Endpoint("b", 1, "b", true, ""));
    PeerInfo.checkCompatible(
        List.of(member(0, "cpu", new Endpoint("10.0.0.2", 1, "b", false, "")), local), false);
    assertThatThrownBy(() -> PeerInfo.checkCompatible(List.of(member(0, "cpu"), local), false))
        .hasMessageContainingAll("Rank 1", "loopback", "'b'", "/etc/hosts");
  }

  private static PeerInfo member(int rank, String library) {
    return member(rank, library, new Endpoint("a", 1, "a", false, ""));
  }

  private static PeerInfo member(int rank, String library, Endpoint endpoint) {
    return new PeerInfo(
        rank,
        "e" + rank,
        endpoint,
        "GPU-" + rank,
        "",
        library,
        Set.of(FLOAT8_E4M3),
        true,
        "",
        "secret");
  }
}
