package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.ToIntFunction;

/** What the calls to all of AMD's libraries share. */
public final class NativeCalls {
  /**
   * {@code RTLD_LAZY}, without {@code RTLD_GLOBAL}: RCCL's symbols must not stand in for NCCL's.
   */
  private static final int OPEN_FLAGS = 1;

  private NativeCalls() {}

  /** Loads a library. Its functions are looked up when they are first called. */
  public static <T extends Library> T load(Path file, Class<T> functions) {
    return Native.load(
        file.toString(),
        functions,
        Map.of(Library.OPTION_OPEN_FLAGS, OPEN_FLAGS, Library.OPTION_STRING_ENCODING, "UTF-8"));
  }

  /** Makes a call that writes an int. */
  static int widen(long[] out, ToIntFunction<int[]> call) {
    int[] value = new int[1];
    int result = call.applyAsInt(value);
    out[0] = value[0];
    return result;
  }

  static Memory copy(byte[] bytes) {
    Memory memory = new Memory(bytes.length);
    memory.write(0, bytes, 0, bytes.length);
    return memory;
  }
}
