package dev.lockstep.internal.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Reports cross from executors as JSON, which every serialiser of Spark's can carry. */
final class Json {
  private Json() {}

  static String write(Object report) {
    return new ObjectMapper().valueToTree(report).toString();
  }

  static <T> T read(String json, Class<T> type) {
    try {
      return new ObjectMapper().readValue(json, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
