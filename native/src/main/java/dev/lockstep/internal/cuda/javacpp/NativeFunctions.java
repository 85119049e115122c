package dev.lockstep.internal.cuda.javacpp;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/**
 * C functions that the presets lack, for a call through the glue of one of CUDA's callback types.
 */
final class NativeFunctions {
  /** Each is made once, since nothing frees it. */
  private static final Map<String, Pointer> FOUND = new ConcurrentHashMap<>();

  private NativeFunctions() {}

  /** JavaCPP keeps a function as two words: its address, and the Java object of a callback. */
  static Pointer named(String name) {
    return FOUND.computeIfAbsent(
        name,
        unused -> {
          Pointer address = Loader.addressof(name);
          if (address == null) {
            throw new UnsatisfiedLinkError("it has no " + name);
          }
          return new PointerPointer<>(Pointer.calloc(2, Long.BYTES)).put(0, address);
        });
  }
}
