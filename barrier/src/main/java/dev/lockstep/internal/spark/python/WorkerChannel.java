package dev.lockstep.internal.spark.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.Communicator;
import dev.lockstep.internal.net.Sockets;
import dev.lockstep.internal.util.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Unix socket over which one task's worker makes its calls. It lies in a folder that only this
 * user can open, and admits the one client that has the secret from the task's input. Thread safe.
 *
 * <p>A request is the number of its words, the length of its text, the words and the text. A reply
 * is a status, a length and a text. Numbers have 64 bits, in the host's order.
 */
final class WorkerChannel implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerChannel.class);

  /** A socket's path may have only about 100 characters, which YARN's temporary folders exceed. */
  private static final Path SHORT_FOLDER = Path.of("/tmp");

  private static final int DONE = 0;
  private static final int REFUSED = 1;
  private static final int FAILED = 2;

  private final Communicator comm;
  private final ClassLoader classes = Thread.currentThread().getContextClassLoader();
  private final String secret = UUID.randomUUID().toString();
  private final Path folder = Files.createTempDirectory(SHORT_FOLDER, "lockstep-");
  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private final Set<SocketChannel> clients = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean admitted = new AtomicBoolean();
  private volatile boolean ended;

  WorkerChannel(Communicator comm) throws IOException {
    this.comm = comm;
    try {
      server.bind(UnixDomainSocketAddress.of(socket()));
    } catch (IOException e) {
      stopListening();
      throw e;
    }
    Threads.start("python-accept", this::accept);
  }

  Path socket() {
    return folder.resolve("calls");
  }

  String secret() {
    return secret;
  }

  /** Returns whether the worker has made its last call. */
  boolean hasEnded() {
    return ended;
  }

  /** Each client gets a thread, so that one which stays silent does not keep the worker out. */
  private void accept() {
    try {
      while (true) {
        SocketChannel client = server.accept();
        clients.add(client);
        Threads.start("python", () -> serve(client));
      }
    } catch (IOException closed) {
      // The worker is in, or the task has ended.
    }
  }

  private void serve(SocketChannel client) {
    Thread.currentThread().setContextClassLoader(classes);
    try (client) {
      byte[] expected = secret.getBytes(UTF_8);
      if (!MessageDigest.isEqual(read(client, expected.length).array(), expected)
          || admitted.getAndSet(true)) {
        return;
      }
      stopListening();
      try (CallServer calls = new CallServer(comm)) {
        answer(client, calls);
      }
      // The worker waits for the end of the stream, so the rank cannot end before this has.
      ended = true;
    } catch (IOException gone) {
      // The task hears from Spark that its worker has died.
    }
  }

  private static void answer(SocketChannel client, CallServer calls) throws IOException {
    while (true) {
      ByteBuffer sizes = read(client, 2 * Long.BYTES);
      long[] words = new long[Math.toIntExact(sizes.getLong())];
      if (words.length == 0) {
        return;
      }
      read(client, words.length * Long.BYTES).asLongBuffer().get(words);
      byte[] text = read(client, Math.toIntExact(sizes.getLong())).array();
      int status = DONE;
      try {
        text = calls.call(words, text);
      } catch (RuntimeException e) {
        status = e instanceof IllegalArgumentException ? REFUSED : FAILED;
        text = Objects.requireNonNullElse(e.getMessage(), e.toString()).getBytes(UTF_8);
      }
      ByteBuffer reply = allocate(2 * Long.BYTES + text.length);
      client.write(reply.putLong(status).putLong(text.length).put(text).flip());
    }
  }

  private static ByteBuffer read(SocketChannel client, int bytes) throws IOException {
    ByteBuffer buffer = allocate(bytes);
    while (buffer.hasRemaining()) {
      if (client.read(buffer) < 0) {
        throw new EOFException();
      }
    }
    return buffer.flip();
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
  }

  private void stopListening() {
    Sockets.close(server);
    try {
      Files.deleteIfExists(socket());
      Files.deleteIfExists(folder);
    } catch (IOException e) {
      LOG.warn("Could not delete {}", folder, e);
    }
  }

  @Override
  public void close() {
    stopListening();
    clients.forEach(Sockets::close);
  }
}
