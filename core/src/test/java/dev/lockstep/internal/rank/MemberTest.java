package dev.lockstep.internal.rank;

import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MemberTest {
  @Test
  void ranksWithDifferentLibrariesAreRefusedWithBothVersions() {
    List<Member> members = List.of(member(0, "NCCL 2.28.3"), member(1, "NCCL 2.28.9"));
    assertThatThrownBy(() -> Member.checkCompatible(members, false))
        .hasMessageContainingAll("executor e0", "2.28.3", "executor e1", "2.28.9", "libraryPath")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aUsersOwnBarrierMessageIsNotTakenForARank() {
    assertThat(Member.decode(1, member(1, "cpu").encode())).isEqualTo(member(1, "cpu"));
    assertThatThrownBy(() -> Member.decode(1, "hello"))
        .hasMessageContainingAll("rank 1", "allGather");
  }

  private static Member member(int rank, String library) {
    return new Member(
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
