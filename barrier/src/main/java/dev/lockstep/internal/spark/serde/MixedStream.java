package dev.lockstep.internal.spark.serde;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.commons.io.input.ClassLoaderObjectInputStream;

/**
 * An object in Java's serialisation, with some of its parts left out for Kryo to write.
 *
 * @param parts the objects that were left out, which {@code bytes} refers to by index
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record MixedStream(byte[] bytes, List<Object> parts) {
  private record Part(int index) implements Serializable {}

  static MixedStream write(Object value, Predicate<Object> leaveOut) throws IOException {
    List<Object> parts = new ArrayList<>();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out =
        new ObjectOutputStream(bytes) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected Object replaceObject(Object next) {
            if (!leaveOut.test(next)) {
              return next;
            }
            parts.add(next);
            return new Part(parts.size() - 1);
          }
        }) {
      out.writeObject(value);
    }
    return new MixedStream(bytes.toByteArray(), parts);
  }

  Object read(ClassLoader loader) throws IOException, ClassNotFoundException {
    try (ObjectInputStream in =
        new ClassLoaderObjectInputStream(loader, new ByteArrayInputStream(bytes)) {
          {
            enableResolveObject(true);
          }

          @Override
          protected Object resolveObject(Object next) {
            return next instanceof Part part ? parts.get(part.index) : next;
          }
        }) {
      return in.readObject();
    }
  }
}
