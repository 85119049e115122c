package dev.lockstep.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.ECGenParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * This process's key for TLS, which is never stored or sent. Ranks give each other their
 * certificates through Spark's encrypted RPC, and trust no others.
 */
final class Tls {
  private static final String PROTOCOL = "TLSv1.3";
  private static final char[] NO_PASSWORD = {};

  // The tags of DER, and the identifier of ECDSA with SHA-256.
  private static final int INTEGER = 0x02;
  private static final int BITS = 0x03;
  private static final int TIME = 0x18;
  private static final int SEQUENCE = 0x30;
  private static final byte[] SIGNATURE_TYPE = HexFormat.of().parseHex("300a06082a8648ce3d040302");

  private static @Nullable Tls own;

  private final byte[] certificate;
  private final KeyManager[] keys;

  private Tls() throws GeneralSecurityException, IOException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    KeyPair pair = generator.generateKeyPair();
    certificate = selfSigned(pair);
    KeyStore store = emptyStore();
    store.setKeyEntry("own", pair.getPrivate(), NO_PASSWORD, new Certificate[] {read(certificate)});
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, NO_PASSWORD);
    keys = factory.getKeyManagers();
  }

  static synchronized Tls own() throws GeneralSecurityException, IOException {
    if (own == null) {
      own = new Tls();
    }
    return own;
  }

  String certificate() {
    return Base64.getEncoder().encodeToString(certificate);
  }

  /** Returns a context that trusts these certificates alone. */
  SSLContext trusting(List<String> certificates) throws GeneralSecurityException, IOException {
    KeyStore trusted = emptyStore();
    for (String text : certificates) {
      trusted.setCertificateEntry("peer " + trusted.size(), read(Base64.getDecoder().decode(text)));
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance(PROTOCOL);
    context.init(keys, trust.getTrustManagers(), null);
    return context;
  }

  /** Returns the smallest X.509 certificate. The JDK has no public call that makes one. */
  private static byte[] selfSigned(KeyPair pair) throws GeneralSecurityException {
    byte[] name = new X500Principal("CN=Lockstep").getEncoded();
    byte[] validity =
        der(
            SEQUENCE,
            der(TIME, "20000101000000Z".getBytes(UTF_8)),
            der(TIME, "99991231235959Z".getBytes(UTF_8)));
    byte[] body =
        der(
            SEQUENCE,
            der(INTEGER, new byte[] {1}),
            SIGNATURE_TYPE,
            name,
            validity,
            name,
            pair.getPublic().getEncoded());
    Signature signer = Signature.getInstance("SHA256withECDSA");
    signer.initSign(pair.getPrivate());
    signer.update(body);
    return der(SEQUENCE, body, SIGNATURE_TYPE, der(BITS, new byte[1], signer.sign()));
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    int lengthBytes = length < 0x80 ? 0 : length < 0x100 ? 1 : 2;
    ByteBuffer out = ByteBuffer.allocate(2 + lengthBytes + length);
    out.put((byte) tag).put((byte) (lengthBytes == 0 ? length : 0x80 | lengthBytes));
    for (int i = lengthBytes - 1; i >= 0; i--) {
      out.put((byte) (length >> (Byte.SIZE * i)));
    }
    Arrays.stream(parts).forEach(out::put);
    return out.array();
  }

  private static Certificate read(byte[] encoded) throws GeneralSecurityException {
    return CertificateFactory.getInstance("X.509")
        .generateCertificate(new ByteArrayInputStream(encoded));
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    return store;
  }
}
