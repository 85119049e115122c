package dev.lockstep.internal.nccl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import org.bytedeco.cuda.cudart.CUhostFn;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/**
 * NVTX's ranges. The presets have no glue for NVTX, but its two functions can be called as CUDA's
 * {@code void (*)(void *)}, for which they have.
 */
final class Nvtx implements Ranges {
  private final CUhostFn push;
  private final CUhostFn pop;

  /** Loads one of the libraries that export NVTX. */
  Nvtx(Path library) {
    Loader.load(cudart.class);
    Loader.loadGlobal(library.toString());
    push = function("nvtxRangePushA");
    pop = function("nvtxRangePop");
  }

  @Override
  public void run(String name, Runnable step) {
    try (BytePointer text = new BytePointer(name, UTF_8)) {
      push.call(text);
    }
    try {
      step.run();
    } finally {
      pop.call(null);
    }
  }

  /** JavaCPP keeps a function as two words: its address, and the Java object of a callback. */
  private static CUhostFn function(String name) {
    Pointer address = Loader.addressof(name);
    if (address == null) {
      throw new UnsatisfiedLinkError("it has no " + name);
    }
    return new CUhostFn(new PointerPointer<>(Pointer.calloc(2, Long.BYTES)).put(0, address));
  }
}
