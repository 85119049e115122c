package dev.lockstep.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.comm.Route;
import dev.lockstep.testing.LocalRanks;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ConnectorTest {
  private static final byte[] SECRET = "the job's secret".getBytes(UTF_8);
  private static final Route TO_RANK_0 = new Route(Route.CONTROL, 0);
  private static final Route TO_RANK_1 = new Route(Route.CONTROL, 1);

  private final Connector zero = Connector.listen(LocalRanks.HOST, 0, 2);
  private final Connector one = Connector.listen(LocalRanks.HOST, 1, 2);
  private final InetSocketAddress address = new InetSocketAddress(LocalRanks.HOST, zero.port());

  @AfterEach
  void close() {
    zero.close();
    one.close();
  }

  @Test
  void silentAndBabblingClientsHoldUpNoOne() throws Exception {
    try (SocketChannel silent = SocketChannel.open(address);
        SocketChannel babbling = SocketChannel.open(address)) {
      babbling.write(
          ByteBuffer.wrap("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8)));
      assertRankOneConnects(accept("30s"));
      zero.close();
      assertThat(silent.read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }
  }

  @Test
  void aDialerRefusesAnAcceptorOfAnotherJob() throws Exception {
    CompletableFuture<SocketChannel> accepted = accept("30s");
    try (Connector other = Connector.listen(LocalRanks.HOST, 1, 2)) {
      assertThatThrownBy(() -> dial(other, "another secret".getBytes(UTF_8)))
          .hasMessageContaining("does not hold this job's secret");
    }
    assertRankOneConnects(accepted);
  }

  @Test
  void anAcceptorRefusesItsOwnProofSentBack() throws Exception {
    CompletableFuture<SocketChannel> accepted = accept("30s");
    try (SocketChannel client = SocketChannel.open(address)) {
      new Handshake(client, 1, "another secret".getBytes(UTF_8), TO_RANK_0).advance();
      byte[] challenge = client.socket().getInputStream().readNBytes(48);
      client.write(ByteBuffer.wrap(challenge, 16, 32));
      assertThat(client.read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }
    assertRankOneConnects(accepted);
  }

  @Test
  void aPeerThatNeverDialsIsNamed() {
    assertThatThrownBy(accept("50ms")::join)
        .hasCauseInstanceOf(LockstepTimeoutException.class)
        .hasMessageContaining("ranks [1]");
  }

  @Test
  void aClosedPortIsNamed() {
    zero.close();
    assertThatThrownBy(() -> dial(one, SECRET))
        .hasMessageContainingAll("cannot connect to rank 0", ":" + address.getPort());
  }

  private void assertRankOneConnects(CompletableFuture<SocketChannel> accepted) throws Exception {
    try (SocketChannel dialed = dial(one, SECRET);
        SocketChannel other = accepted.get()) {
      assertThat(other.getRemoteAddress()).isEqualTo(dialed.getLocalAddress());
    }
  }

  private CompletableFuture<SocketChannel> accept(String timeout) {
    return CompletableFuture.supplyAsync(
        () ->
            zero.connect(Set.of(TO_RANK_1), peer -> address, SECRET, policy(timeout))
                .get(TO_RANK_1),
        task -> new Thread(task).start());
  }

  private SocketChannel dial(Connector from, byte[] secret) {
    return from.connect(Set.of(TO_RANK_0), peer -> address, secret, policy("30s")).get(TO_RANK_0);
  }

  private static WaitPolicy policy(String timeout) {
    return WaitPolicy.of(
        "A rank", Options.DEFAULTS.with("timeout", timeout), Setting.TIMEOUT, () -> {});
  }
}
