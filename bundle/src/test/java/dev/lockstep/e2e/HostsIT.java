package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Lockstep on three hosts with names and addresses of their own, and the driver on a fourth. */
@Tag(Submission.FULL)
@EnabledOnOs(OS.LINUX)
@Order(1) // Early, since its tests are long.
class HostsIT {
  private static final int BLOCK_MANAGER_PORT = 7079;
  private static final String PORTS = "40000-40007";

  @Test
  void behindFirewallsWithEncryptionAndThePlugin() throws Exception {
    try (Hosts hosts = new Hosts(false)) {
      hosts.connect();
      // A second interface that leads nowhere, as Docker's does, and Debian's usual /etc/hosts.
      hosts.run(
          "b",
          "ip link add docker0 type bridge && ip address add 172.17.0.1/16 dev docker0 && ip link"
              + " set docker0 up");
      Files.writeString(
          hosts.hostsFile("c"),
          Files.readString(hosts.hostsFile("c")).replace(hosts.address("c"), "127.0.1.1"));
      for (String name : Hosts.NAMES.subList(1, 4)) {
        hosts.run(
            name,
            """
            nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; };
              add rule ip wall in iifname eth0 ip saddr != %s tcp dport %s accept;
              add rule ip wall in iifname eth0 tcp flags & (syn | ack) == syn tcp dport != { %d, %d } drop'
            """
                .formatted(hosts.address("driver"), PORTS, Hosts.WORKER_PORT, BLOCK_MANAGER_PORT));
      }
      List<String> secure =
          List.of(
              "spark.authenticate=true",
              "spark.authenticate.secret=" + UUID.randomUUID(),
              "spark.network.crypto.enabled=true");
      hosts.startSpark(secure);
      List<String> settings =
          Hosts.with(
              secure,
              "spark.blockManager.port=" + BLOCK_MANAGER_PORT,
              "spark.lockstep.ports=" + PORTS,
              "spark.lockstep.requireEncryption=true",
              "spark.plugins=dev.lockstep.plugin.LockstepPlugin");

      assertThat(check(hosts, settings)).contains("own sockets use TLS");
    }
  }

  @Test
  void onIpv6AloneWithoutThePlugin() throws Exception {
    try (Hosts hosts = new Hosts(true)) {
      hosts.connect();
      hosts.startSpark(List.of("java.net.preferIPv6Addresses=true"));

      assertThat(check(hosts, List.of())).contains("fd00:").doesNotContain("TLS");
    }
  }

  /** Runs the suites, and returns what the doctor says. */
  private static String check(Hosts hosts, List<String> own) throws Exception {
    List<String> settings =
        Hosts.with(
            own,
            "spark.executor.cores=1",
            "spark.cores.max=3",
            "spark.lockstep.backend=cpu",
            "spark.ui.enabled=false");
    String doctor =
        hosts.run(
            "driver",
            "bin/lockstep doctor --master '%s' --conf %s"
                .formatted(hosts.master(), String.join(" --conf ", settings)));
    assertThat(doctor)
        .contains("allreduce on 3 cpu rank(s)", "No faults.")
        .containsPattern("Ranks 1 .* and 2 .*: \\d+ us, .*/s");

    Submission suites =
        new Submission("hosts", Hosts.SPARK, hosts.master())
            .through(hosts.on("driver"))
            .expect("cpu", 3);
    settings.forEach(setting -> suites.conf(setting.split("=", 2)[0], setting.split("=", 2)[1]));
    String family = hosts.address("c").contains(":") ? "ip6" : "ip";
    String nft =
        String.join(" ", hosts.on("b").stream().map(word -> "'" + word + "'").toList()) + " nft ";
    suites
        .conf(
            HostsSuite.CUT,
            nft
                + "'add table inet cut; add chain inet cut in { type filter hook input priority -1; }; add rule inet cut in %s saddr %s drop'"
                    .formatted(family, hosts.address("c")))
        .conf(HostsSuite.MEND, nft + "delete table inet cut")
        .run(ContractSuite.class, HostsSuite.class);
    return doctor;
  }
}
