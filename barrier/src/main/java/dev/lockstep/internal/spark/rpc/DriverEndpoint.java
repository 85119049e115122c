package dev.lockstep.internal.spark.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.spark.shim.AskEndpoint;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.rpc.RpcEnv;
import org.jspecify.annotations.Nullable;

/** Where ranks reach the driver with checkpoints and failures. Thread safe. */
public final class DriverEndpoint extends AskEndpoint {
  public static final String NAME = "lockstep-runs";

  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, Inbox> open = new ConcurrentHashMap<>();

  /** What a rank has to say. */
  public enum Subject {
    CHECKPOINT,
    FAILURE
  }

  /** What the ranks of one submitted stage have said. A closed one hears no more. */
  public final class Inbox implements AutoCloseable {
    private final long id = ids.incrementAndGet();
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
    private volatile byte @Nullable [] checkpoint;

    public long id() {
      return id;
    }

    public Optional<Failure> failure() {
      return Optional.ofNullable(failure.get());
    }

    public Optional<byte[]> checkpoint() {
      return Optional.ofNullable(checkpoint);
    }

    @Override
    public void close() {
      open.remove(id);
    }
  }

  public DriverEndpoint(RpcEnv env) {
    super(env);
  }

  public static byte[] letter(long inbox, Subject subject, byte[] body) {
    return ByteBuffer.allocate(Long.BYTES + 1 + body.length)
        .putLong(inbox)
        .put((byte) (subject == Subject.FAILURE ? 1 : 0))
        .put(body)
        .array();
  }

  public Inbox open() {
    Inbox inbox = new Inbox();
    open.put(inbox.id, inbox);
    return inbox;
  }

  @Override
  protected Object answer(Object message) {
    read(ByteBuffer.wrap((byte[]) message));
    return "";
  }

  private void read(ByteBuffer letter) {
    Inbox inbox = open.get(letter.getLong());
    boolean isFailure = letter.get() == 1;
    byte[] body = new byte[letter.remaining()];
    letter.get(body);
    if (inbox != null && isFailure) {
      inbox.failure.compareAndSet(null, Failure.decode(new String(body, UTF_8)));
    } else if (inbox != null) {
      inbox.checkpoint = body;
    }
  }
}
