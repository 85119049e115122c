package dev.lockstep.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.PortRange;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.spi.comm.Route;
import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(booleans = {false, true})
class ConnectorTest {
  private static final byte[] SECRET = "the job's secret".getBytes(UTF_8);
  private static final byte[] OTHER_SECRET = "another secret".getBytes(UTF_8);
  private static final PortRange ANY = new PortRange(0, 0);

  private final boolean encrypted;
  private final List<Connector> connectors = new ArrayList<>();
  private final List<Endpoint> endpoints;
  private final InetSocketAddress address;
  private final Connector zero;

  ConnectorTest(boolean encrypted) throws IOException {
    this.encrypted = encrypted;
    Port port = Port.open(LocalRanks.HOST, ANY, 2, encrypted);
    endpoints = List.of(port.endpoint(), port.endpoint());
    address = port.endpoint().resolve();
    zero = new Connector(port, 0, endpoints, SECRET);
    connectors.add(zero);
  }

  @AfterEach
  void close() {
    connectors.forEach(Connector::close);
  }

  @Test
  void silentAndBabblingClientsHoldUpNoOne() throws Exception {
    try (SocketChannel silent = SocketChannel.open(address);
        SocketChannel babbling = SocketChannel.open(address)) {
      babbling.write(
          ByteBuffer.wrap("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8)));
      assertRankOneConnects();
      zero.stop();
      assertThat(silent.read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }
  }

  @Test
  void aDialerRefusesAnAcceptorOfAnotherJob() throws Exception {
    assertThatThrownBy(() -> dial(endpoints, OTHER_SECRET))
        .hasMessageContaining("does not hold this job's secret");
    assertRankOneConnects();
  }

  @Test
  void anAcceptorRefusesItsOwnProofSentBack() throws Exception {
    assumeFalse(encrypted);
    try (SocketChannel client = SocketChannel.open(address)) {
      new Handshake(new PlainConnection(client), 1, OTHER_SECRET, new Route(Route.CONTROL, 0))
          .advance();
      byte[] challenge = client.socket().getInputStream().readNBytes(48);
      client.write(ByteBuffer.wrap(challenge, 16, 32));
      assertThat(client.read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }
    assertRankOneConnects();
  }

  @Test
  void aCertificateThatNoRankGaveIsRefused() throws Exception {
    assumeTrue(encrypted);
    Constructor<Tls> another = Tls.class.getDeclaredConstructor();
    another.setAccessible(true);
    Endpoint claimed =
        new Endpoint(
            LocalRanks.HOST, address.getPort(), "", true, another.newInstance().certificate());
    assertThatThrownBy(() -> dial(List.of(claimed, claimed), SECRET))
        .hasCauseInstanceOf(SSLHandshakeException.class);
  }

  @Test
  void bytesArriveWholeInPiecesOfAnySize() throws Exception {
    Connection sender = dial(endpoints, SECRET);
    Connection receiver = zero.awaitControl(policy("30s")).get(1);
    Random random = new Random(1);
    byte[] sent = new byte[24 << 20];
    random.nextBytes(sent);
    ByteBuffer source = ByteBuffer.wrap(sent).limit(0);
    ByteBuffer target = ByteBuffer.allocate(sent.length);
    while (target.position() < sent.length) {
      if (!source.hasRemaining()) {
        source.limit(Math.min(sent.length, source.position() + (1 << random.nextInt(24)) + 3));
      }
      sender.write(source);
      receiver.read(
          target.limit(Math.min(sent.length, target.position() + (1 << random.nextInt(19)))));
    }
    assertThat(Arrays.mismatch(target.array(), sent)).isEqualTo(-1);
    sender.socket().shutdownOutput();
    while (receiver.read(target.clear()) != -1) {
      assertThat(target.position()).isZero();
    }
  }

  @Test
  void onlyTlsHidesTheText() throws Exception {
    Connection sender = dial(endpoints, SECRET);
    SocketChannel wire = zero.awaitControl(policy("30s")).get(1).socket();
    sender.write(ByteBuffer.wrap(SECRET));
    ByteBuffer seen = ByteBuffer.allocate(1000);
    while (seen.position() < SECRET.length) {
      wire.read(seen);
    }
    assertThat(new String(seen.array(), UTF_8).contains("secret")).isEqualTo(!encrypted);
  }

  @Test
  void aPeerThatNeverDialsIsNamed() {
    assertThatThrownBy(() -> zero.awaitControl(policy("50ms")))
        .isInstanceOf(LockstepTimeoutException.class)
        .hasMessageContaining("ranks [1]");
  }

  @Test
  void aClosedPortIsNamed() {
    try (Port gone = Port.open(LocalRanks.HOST, ANY, 2, encrypted)) {
      Sockets.close(gone.server());
      assertThatThrownBy(() -> dial(List.of(gone.endpoint(), gone.endpoint()), SECRET))
          .hasMessageContainingAll("cannot connect to rank 0", ":" + gone.endpoint().port());
    }
  }

  @Test
  void aPortComesFromItsRangeUntilThatIsFull() {
    PortRange range = new PortRange(address.getPort() - 1, address.getPort());
    try (Port last = Port.open(LocalRanks.HOST, range, 2, encrypted)) {
      assertThat(last.endpoint().port()).isEqualTo(range.first());
      assertThatThrownBy(() -> Port.open(LocalRanks.HOST, range, 2, encrypted))
          .hasMessageContainingAll("from " + range.first(), "widen spark.lockstep.ports");
    }
  }

  private void assertRankOneConnects() throws IOException {
    Connection dialed = dial(endpoints, SECRET);
    assertThat(zero.awaitControl(policy("30s")).get(1).socket().getRemoteAddress())
        .isEqualTo(dialed.socket().getLocalAddress());
  }

  private Connection dial(List<Endpoint> known, byte[] secret) {
    Connector one = new Connector(Port.open(LocalRanks.HOST, ANY, 2, encrypted), 1, known, secret);
    connectors.add(one);
    return one.awaitControl(policy("30s")).get(0);
  }

  private static WaitPolicy policy(String timeout) {
    return WaitPolicy.of(
        "A rank", Options.DEFAULTS.with("timeout", timeout), Setting.TIMEOUT, () -> {});
  }
}
