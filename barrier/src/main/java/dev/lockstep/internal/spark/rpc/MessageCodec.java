package dev.lockstep.internal.spark.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.util.Units;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** The bytes of a {@link Message}: a version, a tag, the fields, and a checksum of those. */
final class MessageCodec {
  /** Raise it with any change to a message, so that unlike jars refuse each other by name. */
  static final byte VERSION = 3;

  /** Above the largest checkpoint that is sent, and below the limit of Spark's RPC. */
  static final int MAX_BYTES = 64 << 20;

  private MessageCodec() {}

  static byte[] encode(Message message) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(VERSION);
      write(message, out);
      checkSize(bytes.size() + Integer.BYTES);
      out.writeInt(checksum(bytes.toByteArray(), bytes.size()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Throws {@link IllegalArgumentException} for anything but one whole message of this version. */
  static Message decode(byte[] bytes) {
    checkSize(bytes.length);
    if (bytes.length > 0 && bytes[0] != VERSION) {
      throw new IllegalArgumentException(
          "Got a message of Lockstep's version %d, but this process has version %d. Give the driver and the executors the same lockstep.jar."
              .formatted(bytes[0], VERSION));
    }
    int end = bytes.length - Integer.BYTES;
    if (end < 2 || ByteBuffer.wrap(bytes).getInt(end) != checksum(bytes, end)) {
      throw damaged();
    }
    ByteBuffer in = ByteBuffer.wrap(bytes, 1, end - 1);
    try {
      Message message = read(in);
      if (in.hasRemaining()) {
        throw damaged();
      }
      return message;
    } catch (BufferUnderflowException e) {
      throw damaged();
    }
  }

  static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  private static void write(Message message, DataOutputStream out) throws IOException {
    if (message instanceof Message.Meet meet) {
      out.writeByte(0);
      writeText(meet.round(), out);
      out.writeInt(meet.rank());
      out.writeInt(meet.size());
      writeText(meet.payload(), out);
    } else if (message instanceof Message.Met met) {
      out.writeByte(1);
      out.writeInt(met.payloads().size());
      for (String payload : met.payloads()) {
        writeText(payload, out);
      }
    } else if (message instanceof Message.SaveCheckpoint save) {
      out.writeByte(2);
      out.writeLong(save.attempt());
      writeBytes(save.checkpoint().state(), out);
      writeText(save.checkpoint().file(), out);
    } else if (message instanceof Message.Replaced replaced) {
      out.writeByte(9);
      writeText(replaced.file(), out);
    } else if (message instanceof Message.ReportFailure report) {
      out.writeByte(3);
      out.writeLong(report.attempt());
      writeText(report.failure().kind().name(), out);
      writeText(report.failure().message(), out);
      writeText(report.failure().cause(), out);
    } else if (message instanceof Message.HoldData hold) {
      out.writeByte(4);
      out.writeLong(hold.data());
      writeText(hold.executor(), out);
    } else if (message instanceof Message.HasOtherAttempt question) {
      out.writeByte(5);
      out.writeInt(question.stage());
      out.writeInt(question.partition());
      out.writeLong(question.task());
    } else if (message instanceof Message.Metrics metrics) {
      out.writeByte(6);
      writeBytes(metrics.update(), out);
    } else if (message instanceof Message.FreeData free) {
      out.writeByte(7);
      out.writeLong(free.data());
      out.writeInt(free.round());
      out.writeInt(free.kept().size());
      for (long attempt : free.kept()) {
        out.writeLong(attempt);
      }
    } else {
      out.writeByte(8);
      out.writeBoolean(((Message.Answer) message).yes());
    }
  }

  private static Message read(ByteBuffer in) {
    return switch (in.get()) {
      case 0 -> new Message.Meet(readText(in), in.getInt(), in.getInt(), readText(in));
      case 1 -> new Message.Met(readList(in, () -> readText(in)));
      case 2 ->
          new Message.SaveCheckpoint(
              in.getLong(), new SavedCheckpoint(readBytes(in), readText(in)));
      case 3 ->
          new Message.ReportFailure(
              in.getLong(),
              new Failure(Failure.Kind.valueOf(readText(in)), readText(in), readText(in)));
      case 4 -> new Message.HoldData(in.getLong(), readText(in));
      case 5 -> new Message.HasOtherAttempt(in.getInt(), in.getInt(), in.getLong());
      case 6 -> new Message.Metrics(readBytes(in));
      case 7 -> new Message.FreeData(in.getLong(), in.getInt(), readList(in, in::getLong));
      case 8 -> new Message.Answer(in.get() != 0);
      case 9 -> new Message.Replaced(readText(in));
      default -> throw damaged();
    };
  }

  private static void writeText(String text, DataOutputStream out) throws IOException {
    writeBytes(text.getBytes(UTF_8), out);
  }

  private static void writeBytes(byte[] bytes, DataOutputStream out) throws IOException {
    checkSize(bytes.length);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static String readText(ByteBuffer in) {
    return new String(readBytes(in), UTF_8);
  }

  private static byte[] readBytes(ByteBuffer in) {
    byte[] bytes = new byte[readLength(in)];
    in.get(bytes);
    return bytes;
  }

  private static <T> List<T> readList(ByteBuffer in, Supplier<T> element) {
    return Stream.generate(element).limit(readLength(in)).toList();
  }

  /** Checks a length before anything of that size is allocated. */
  private static int readLength(ByteBuffer in) {
    int length = in.getInt();
    if (length < 0 || length > in.remaining()) {
      throw damaged();
    }
    return length;
  }

  private static void checkSize(int bytes) {
    if (bytes > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A message of %s is over Lockstep's limit of %s."
              .formatted(Units.size(bytes), Units.size(MAX_BYTES)));
    }
  }

  private static IllegalArgumentException damaged() {
    return new IllegalArgumentException("Got a damaged message. Check the network.");
  }
}
