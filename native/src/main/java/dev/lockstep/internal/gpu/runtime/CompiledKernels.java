package dev.lockstep.internal.gpu.runtime;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.spi.KernelSource;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The process's latest compilations. Each task that scores rows has a device of its own, and would
 * otherwise compile the same source beside all the others. Thread safe.
 */
final class CompiledKernels implements KernelCompiler {
  private static final int MOST = 256;

  private final OptionalLibraries libraries;

  @GuardedBy("this")
  private final Map<Key, Compilation> latest = new LinkedHashMap<>(16, 0.75f, true);

  private record Key(KernelSource source, Architecture architecture) {}

  /** A failure is not kept, so each caller gets its own. */
  private final class Compilation {
    private @Nullable Binary binary;

    synchronized Binary of(Key key) {
      if (binary == null) {
        binary = libraries.compiler().compile(key.source, key.architecture);
      }
      return binary;
    }
  }

  CompiledKernels(OptionalLibraries libraries) {
    this.libraries = libraries;
  }

  @Override
  public Binary compile(KernelSource source, Architecture architecture) {
    Key key = new Key(source, architecture);
    return compilation(key).of(key);
  }

  private synchronized Compilation compilation(Key key) {
    Compilation found = latest.computeIfAbsent(key, unused -> new Compilation());
    if (latest.size() > MOST) {
      latest.remove(latest.keySet().iterator().next());
    }
    return found;
  }
}
