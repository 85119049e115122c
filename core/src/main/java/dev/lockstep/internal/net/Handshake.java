package dev.lockstep.internal.net;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.spi.comm.Connection;
import dev.lockstep.internal.spi.comm.Route;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * The exchange in which both ends of a new socket prove that they hold the job's secret, without
 * sending it. With TLS, it follows TLS's own handshake.
 *
 * <pre>
 * dialer:   magic, socket index, its rank, the acceptor's rank, nonce
 * acceptor: nonce, HMAC(ACCEPTOR, hello, nonce)
 * dialer:   HMAC(DIALER, hello, nonce)
 * </pre>
 */
final class Handshake {
  private static final int MAGIC = 0x4c4b5301;
  private static final int NONCE_BYTES = 16;
  private static final int PROOF_BYTES = 32;
  private static final int HELLO_BYTES = 4 + 1 + 4 + 4 + NONCE_BYTES;
  private static final byte DIALER = 0;
  private static final byte ACCEPTOR = 1;
  private static final String ALGORITHM = "HmacSHA256";
  private static final SecureRandom RANDOM = new SecureRandom();

  private enum Awaiting {
    CONNECTION,
    HELLO,
    CHALLENGE,
    PROOF
  }

  private final Connection connection;
  private final int rank;
  private final byte[] secret;
  private final boolean dialed;
  private final ByteBuffer hello = ByteBuffer.allocate(HELLO_BYTES);
  private final ByteBuffer challenge = ByteBuffer.allocate(NONCE_BYTES + PROOF_BYTES);
  private final ByteBuffer proof = ByteBuffer.allocate(PROOF_BYTES);
  private Awaiting awaiting;
  private @Nullable Route route;

  /** The route is null on the accepting end, which learns it from the hello. */
  Handshake(Connection connection, int rank, byte[] secret, @Nullable Route route) {
    this.connection = connection;
    this.rank = rank;
    this.secret = secret;
    this.route = route;
    this.dialed = route != null;
    this.awaiting = dialed ? Awaiting.CONNECTION : Awaiting.HELLO;
  }

  Connection connection() {
    return connection;
  }

  boolean dialed() {
    return dialed;
  }

  Route route() {
    return requireNonNull(route);
  }

  int interest() {
    return connection.socket().isConnected() ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT;
  }

  /** Goes as far as it can without blocking, and returns whether the peer has proved itself. */
  boolean advance() throws IOException {
    if (!connection.socket().finishConnect()
        || (connection instanceof TlsConnection tls && !tls.shakeHands())) {
      return false;
    }
    if (awaiting == Awaiting.CONNECTION) {
      hello.putInt(MAGIC).put((byte) route().index());
      hello.putInt(rank).putInt(route().peer()).put(nonce());
      Sockets.write(connection, hello.flip());
      awaiting = Awaiting.CHALLENGE;
    } else if (awaiting == Awaiting.HELLO && Sockets.fill(connection, hello)) {
      if (hello.getInt(0) != MAGIC || hello.getInt(9) != rank) {
        throw new IOException("it is not a rank of this job");
      }
      route = new Route(hello.get(4), hello.getInt(5));
      challenge.put(nonce()).put(sign(ACCEPTOR));
      Sockets.write(connection, challenge.flip());
      awaiting = Awaiting.PROOF;
    } else if (awaiting == Awaiting.CHALLENGE && Sockets.fill(connection, challenge)) {
      verify(ACCEPTOR, Arrays.copyOfRange(challenge.array(), NONCE_BYTES, challenge.capacity()));
      Sockets.write(connection, ByteBuffer.wrap(sign(DIALER)));
      return true;
    } else if (awaiting == Awaiting.PROOF && Sockets.fill(connection, proof)) {
      verify(DIALER, proof.array());
      return true;
    }
    return false;
  }

  private void verify(byte role, byte[] claimed) throws IOException {
    if (!MessageDigest.isEqual(sign(role), claimed)) {
      throw new IOException("it does not hold this job's secret");
    }
  }

  private byte[] sign(byte role) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(secret, ALGORITHM));
      mac.update(role);
      mac.update(hello.array());
      mac.update(challenge.array(), 0, NONCE_BYTES);
      return mac.doFinal();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM must provide " + ALGORITHM + ".", e);
    }
  }

  private static byte[] nonce() {
    byte[] nonce = new byte[NONCE_BYTES];
    RANDOM.nextBytes(nonce);
    return nonce;
  }
}
