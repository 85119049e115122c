package dev.lockstep.internal.gpu.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NcclEnvironmentTest {
  @TempDir Path folder;
  private final Map<String, String> exported = new HashMap<>();

  private NcclEnvironment with(Map<String, String> process) {
    return new NcclEnvironment("nccl", process, folder, folder, exported::put);
  }

  @Test
  void theProcessComesBeforeTheUsersFileAndThatBeforeTheHosts() throws IOException {
    Files.writeString(
        folder.resolve("nccl.conf"),
        "# NCCL_X=1\nNCCL_ALGO=Tree\nNCCL_PROTO=LL\nno value\nNCCL_SOCKET_IFNAME==ib0");
    Files.writeString(folder.resolve(".nccl.conf"), "NCCL_ALGO=Ring\nNCCL_PROTO=Simple\n");
    Path named = Files.writeString(folder.resolve("other"), "NCCL_PROTO=LL128\n");

    assertThat(with(Map.of("NCCL_PROTO", "^LL")).variables())
        .isEqualTo(Map.of("NCCL_ALGO", "Ring", "NCCL_PROTO", "^LL", "NCCL_SOCKET_IFNAME", "=ib0"));
    assertThat(with(Map.of("NCCL_CONF_FILE", named.toString())).variables())
        .containsEntry("NCCL_ALGO", "Tree")
        .containsEntry("NCCL_PROTO", "LL128");
  }

  @Test
  void sparksInterfaceIsOnlyADefault() throws IOException {
    with(Map.of()).useInterfaceOf("127.0.0.1");
    assertThat(exported.remove("NCCL_SOCKET_IFNAME")).startsWith("=lo");

    Files.writeString(folder.resolve("nccl.conf"), "NCCL_SOCKET_IFNAME=ib0\n");
    with(Map.of()).useInterfaceOf("127.0.0.1");
    assertThat(exported).isEmpty();
  }

  @Test
  void aDeniedGpuTurnsPeerAccessOffUnlessTheUserChose() throws IOException {
    for (String name : List.of("nvidia0", "nvidia1", "nvidiactl")) {
      Files.createFile(folder.resolve(name));
    }
    with(Map.of()).avoidDeniedGpus(folder, file -> !file.endsWith("nvidiactl"));
    with(Map.of("NCCL_P2P_DISABLE", "0")).avoidDeniedGpus(folder, file -> file.endsWith("nvidia0"));
    assertThat(exported).isEmpty();

    with(Map.of()).avoidDeniedGpus(folder, file -> file.endsWith("nvidia0"));
    assertThat(exported).isEqualTo(Map.of("NCCL_P2P_DISABLE", "1", "NCCL_NVLS_ENABLE", "0"));
  }

  @Test
  void theLogTellsHowARankSendsToEachPeer() {
    String log =
        """
        h:1:2 [0] NCCL INFO Channel 00/1 : 0[0] -> 1[1] via P2P/CUMEM/read
        h:1:2 [0] NCCL INFO Channel 00 : 0[0] -> 2[2] via SHM/direct/direct
        h:1:2 [0] NCCL INFO Channel 01/1 : 0[0] -> 10[0] [send] via NET/IB/0(1)/GDRDMA/Shared
        h:1:2 [0] NCCL INFO Channel 01/1 : 0[0] -> 11[0] [send] via NET/Socket/0/Shared
        h:1:3 [1] NCCL INFO Channel 01/1 : 0[0] -> 12[0] [receive] via NET/Socket/0/Shared
        h:1:3 [1] NCCL INFO Channel 00/1 : 10[0] -> 3[1] via P2P/IPC
        """;
    assertThat(TransportLog.parse(log, 0))
        .isEqualTo(Map.of(1, "P2P", 2, "SHM", 10, "NET/IB with GPUDirect", 11, "NET/Socket"));
  }
}
