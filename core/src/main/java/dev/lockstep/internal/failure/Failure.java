package dev.lockstep.internal.failure;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.RankLostException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A failure in the form that is sent to other ranks and to the driver. Spark would deliver only the
 * text of whichever task failed first, and that task has often only heard of another rank's
 * failure.
 *
 * @param cause serialised and in Base64; empty if there is none, or it cannot travel
 */
public record Failure(Kind kind, String message, String cause) {
  private static final int MAX_MESSAGE_CHARS = 16_000;
  private static final int MAX_CAUSE_BYTES = 1 << 20;

  /** The type of exception that it becomes. */
  public enum Kind {
    ERROR,
    TIMEOUT,
    MEMORY,
    LOST,
    KILLED
  }

  public Failure {
    message =
        message.length() > MAX_MESSAGE_CHARS
            ? message.substring(0, MAX_MESSAGE_CHARS) + "..."
            : message;
  }

  public Failure(Kind kind, String message) {
    this(kind, message, "");
  }

  /**
   * Returns an exception's form for sending. One with no cause is sent as its own cause, to keep
   * its stack trace.
   */
  public static Failure of(LockstepException failure) {
    return new Failure(
        kindOf(failure),
        String.valueOf(failure.getMessage()),
        serialise(Objects.requireNonNullElse(failure.getCause(), failure)));
  }

  public static Failure decode(String text) {
    String[] fields = text.split("\n", 3);
    return new Failure(Kind.valueOf(fields[0]), fields[2], fields[1]);
  }

  public String encode() {
    return kind + "\n" + cause + "\n" + message;
  }

  /**
   * Returns it as an exception. That is a new one each time, so that it shows the caller's stack
   * and can suppress another.
   */
  public LockstepException toException() {
    return toException(deserialise());
  }

  /**
   * Like {@link #toException()}, for a task other than the one that failed. Spark ends an executor
   * whose task throws with a fatal {@link Error} among the causes, so those become ordinary
   * exceptions.
   */
  public LockstepException toPeerException() {
    List<Throwable> causes = new ArrayList<>();
    for (Throwable next = deserialise();
        next != null && !causes.contains(next);
        next = next.getCause()) {
      causes.add(next);
    }
    Throwable harmless = null;
    boolean replacing = false;
    for (int depth = causes.size() - 1; depth >= 0; depth--) {
      Throwable next = causes.get(depth);
      replacing |= next instanceof Error;
      harmless = replacing ? standIn(next, harmless) : next;
    }
    return toException(harmless);
  }

  /** Like {@link #toException()}, in the process that still has the original cause. */
  public LockstepException toException(@Nullable Throwable original) {
    LockstepException exception =
        switch (kind) {
          case ERROR -> new LockstepException(message);
          case TIMEOUT -> new LockstepTimeoutException(message);
          case MEMORY -> new OutOfDeviceMemoryException(message);
          case LOST -> new RankLostException(message);
          case KILLED -> new KilledException(message);
        };
    if (original != null) {
      exception.initCause(original);
    }
    return exception;
  }

  private static Kind kindOf(LockstepException failure) {
    if (failure instanceof LockstepTimeoutException) {
      return Kind.TIMEOUT;
    }
    if (failure instanceof OutOfDeviceMemoryException) {
      return Kind.MEMORY;
    }
    if (failure instanceof RankLostException) {
      return Kind.LOST;
    }
    return failure instanceof KilledException ? Kind.KILLED : Kind.ERROR;
  }

  /**
   * Serialises a cause. One that is too large or not serialisable is replaced by a plain exception
   * with its text and stack trace.
   */
  private static String serialise(Throwable cause) {
    return Stream.of(cause, standIn(cause, null))
        .map(Failure::trySerialise)
        .filter(text -> !text.isEmpty())
        .findFirst()
        .orElse("");
  }

  private static Throwable standIn(Throwable original, @Nullable Throwable cause) {
    RuntimeException standIn =
        new RuntimeException(new Failure(Kind.ERROR, original.toString()).message, cause);
    standIn.setStackTrace(original.getStackTrace());
    return standIn;
  }

  private static String trySerialise(Throwable cause) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(cause);
    } catch (IOException | RuntimeException notSerialisable) {
      return "";
    }
    return bytes.size() > MAX_CAUSE_BYTES
        ? ""
        : Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  private @Nullable Throwable deserialise() {
    try (ObjectInputStream in = new WithUsersClasses(Base64.getDecoder().decode(cause))) {
      return (Throwable) in.readObject();
    } catch (IOException | ClassNotFoundException | RuntimeException absent) {
      return null; // The message still names the cause.
    }
  }

  private static final class WithUsersClasses extends ObjectInputStream {
    WithUsersClasses(byte[] bytes) throws IOException {
      super(new ByteArrayInputStream(bytes));
    }

    @Override
    protected Class<?> resolveClass(ObjectStreamClass type)
        throws IOException, ClassNotFoundException {
      try {
        return Class.forName(type.getName(), false, Thread.currentThread().getContextClassLoader());
      } catch (ClassNotFoundException notTheUsers) {
        return super.resolveClass(type);
      }
    }
  }
}
