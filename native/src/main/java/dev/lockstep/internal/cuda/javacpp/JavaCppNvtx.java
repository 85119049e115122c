package dev.lockstep.internal.cuda.javacpp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.gpu.api.ProfilerRanges;
import java.nio.file.Path;
import org.bytedeco.cuda.cudart.CUhostFn;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;

/**
 * {@link ProfilerRanges} over NVTX. The presets have no glue for NVTX, so its two functions are
 * called through the glue for CUDA's callback type, {@code void (*)(void *)}.
 */
public final class JavaCppNvtx implements ProfilerRanges {
  private final CUhostFn push;
  private final CUhostFn pop;

  /** Loads one of the libraries that export NVTX. */
  public JavaCppNvtx(Path library) {
    Loader.load(cudart.class);
    Loader.loadGlobal(library.toString());
    push = new CUhostFn(NativeFunctions.named("nvtxRangePushA"));
    pop = new CUhostFn(NativeFunctions.named("nvtxRangePop"));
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
}
