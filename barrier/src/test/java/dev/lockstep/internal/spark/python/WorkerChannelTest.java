package dev.lockstep.internal.spark.python;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs({OS.LINUX, OS.MAC})
@SuppressWarnings("serial") // Its lambda uses its own members.
class WorkerChannelTest {
  @Test
  void onlyTheFirstClientWithTheSecretIsServed() {
    try (LocalRanks ranks = LocalRanks.onCpu(1)) {
      ranks.check(
          comm -> {
            try (WorkerChannel channel = new WorkerChannel(comm);
                SocketChannel silent = connect(channel, "");
                SocketChannel wrong = connect(channel, UUID.randomUUID().toString())) {
              assertThat(Files.getPosixFilePermissions(channel.socket().getParent()))
                  .isEqualTo(PosixFilePermissions.fromString("rwx------"));
              assertThat(wrong.read(ByteBuffer.allocate(1))).isEqualTo(-1);
              try (SocketChannel worker = connect(channel, channel.secret())) {
                ByteBuffer words = ByteBuffer.allocate(24).order(ByteOrder.nativeOrder());
                worker.write(
                    words
                        .putLong(1)
                        .putLong(0)
                        .putLong(CallServer.Operation.BARRIER.ordinal())
                        .flip());
                assertThat(Channels.newInputStream(worker).readNBytes(16)).isEqualTo(new byte[16]);

                assertThat(channel.socket().getParent()).doesNotExist();
                silent.write(UTF_8.encode(channel.secret()));
                assertThat(silent.read(ByteBuffer.allocate(1))).isEqualTo(-1);
              }
            }
          });
    }
  }

  private static SocketChannel connect(WorkerChannel channel, String secret) throws IOException {
    SocketChannel client = SocketChannel.open(UnixDomainSocketAddress.of(channel.socket()));
    client.write(UTF_8.encode(secret));
    return client;
  }
}
