package dev.lockstep.internal.gpu.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.spi.BackendException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/**
 * Sets environment variables for native code. NCCL takes some settings from nowhere else, and Spark
 * cannot give each executor its own value. Neither Java 17 nor the presets offer {@code setenv}, so
 * this swaps in a new {@code environ} table. It never frees the old one, which another thread may
 * be reading.
 */
public final class ProcessEnvironment {
  private static final Map<String, String> CHANGED = new HashMap<>();

  private ProcessEnvironment() {}

  /** Returns what was set. Java's own view of the environment, which children inherit, lacks it. */
  public static synchronized Map<String, String> changed() {
    return Map.copyOf(CHANGED);
  }

  public static synchronized void set(String name, String value) {
    Loader.load(Pointer.class);
    Pointer symbol = Loader.addressof("environ");
    if (symbol == null) {
      throw new BackendException("cannot set " + name + ", as the C library has no environ.");
    }
    PointerPointer<Pointer> environ = new PointerPointer<>(symbol);
    PointerPointer<Pointer> old = new PointerPointer<>(environ.get(0));
    List<Pointer> entries = new ArrayList<>();
    for (long i = 0; !old.isNull() && old.get(i) != null; i++) {
      if (!new BytePointer(old.get(i)).getString().startsWith(name + "=")) {
        entries.add(old.get(i));
      }
    }
    byte[] text = (name + "=" + value).getBytes(UTF_8);
    entries.add(new BytePointer(Pointer.calloc(text.length + 1L, 1)).put(text));
    PointerPointer<Pointer> table =
        new PointerPointer<>(Pointer.calloc(entries.size() + 1L, Long.BYTES));
    for (int i = 0; i < entries.size(); i++) {
      table.put(i, entries.get(i));
    }
    environ.put(0, table);
    CHANGED.put(name, value);
  }
}
