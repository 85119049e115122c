package dev.lockstep.internal.rocm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.KernelCompiler.Binary;
import dev.lockstep.internal.rocm.jna.Hip;
import dev.lockstep.internal.rocm.jna.HipRtc;
import dev.lockstep.internal.rocm.jna.JnaHip;
import dev.lockstep.internal.rocm.jna.NativeCalls;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.testing.LocalRanks;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * AMD's own HIP and hipRTC, which need no GPU for this. {@code -Dlockstep.rocm} names their
 * installation.
 */
@EnabledIfSystemProperty(named = "lockstep.rocm", matches = ".+")
class RealHipTest {
  private static final String SOURCE =
      """
      template <class Real> __global__ void sum(Real *x, int count, bool add, Real by) {
        static_assert(LOCKSTEP_WARP_SIZE == 64 && LOCKSTEP_WARP_MASK == ~0ULL, "");
        __syncwarp();
        *x = __shfl_xor_sync(LOCKSTEP_WARP_MASK, __ldcs(x + count), 32) * by + add;
      }
      """;

  private final Options options =
      Options.DEFAULTS.with("libraryPath", System.getProperty("lockstep.rocm") + "/lib");
  private final RocmSearch search = RocmSearch.ofProcess(options);
  private final Architecture architecture =
      new Architecture("gfx942:sramecc+:xnack-", 64, 1, false);

  @Test
  void everyFunctionResolves() {
    Map.of(Hip.class, search.findRuntime(), HipRtc.class, search.findCompiler())
        .forEach(
            (functions, library) ->
                assertThat(functions.getMethods())
                    .isNotEmpty()
                    .allSatisfy(
                        function ->
                            assertThatCode(
                                    () ->
                                        NativeLibrary.getInstance(library.file().toString())
                                            .getFunction(function.getName()))
                                .doesNotThrowAnyException()));
  }

  @Test
  void aHostWithoutAGpuIsToldSo() {
    assumeTrue(!new RcclBackend().seesGpus(), "This host has one.");
    assertThatThrownBy(
            () ->
                new RcclBackend()
                    .resolve(new DeviceRequest("0", false, LocalRanks.HOST, options, key -> "")))
        .isInstanceOf(BackendException.class)
        .hasMessageContainingAll("HIP finds no AMD GPU", "rocminfo", "/dev/kfd");
    assertThat(
            new JnaHip(NativeCalls.load(search.findRuntime().file(), Hip.class))
                .describe(Hip.hipErrorOutOfMemory))
        .isEqualTo("hipErrorOutOfMemory, out of memory");
  }

  @Test
  void anErrorHasTheLineOfTheUsersSource() {
    assertThatThrownBy(
            () ->
                new RocmLoader(search)
                    .compiler()
                    .compile(
                        new KernelSource("\n__global__ void f() { oops; }", "f", List.of()),
                        architecture))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("kernel.cu:2:", "oops");
  }

  /**
   * Java stops a thread in a loop with a signal. Without chaining, LLVM deletes its files at that.
   */
  @Test
  void aKernelCompilesWithItsParametersWhileJavaRaisesSignals() {
    KernelSource source = new KernelSource(SOURCE, "sum<float>", List.of("--fmad=false"));
    CompletableFuture<Binary> compiled =
        CompletableFuture.supplyAsync(
            () -> new RocmLoader(search).compiler().compile(source, architecture));
    CompletableFuture<Void> busy =
        CompletableFuture.runAsync(
            () -> {
              while (!compiled.isDone()) {
                Thread.onSpinWait();
              }
            });
    while (!busy.isDone()) {
      Map<Thread, StackTraceElement[]> unused = Thread.getAllStackTraces(); // It stops all threads.
    }
    Binary binary = compiled.join();
    assertThat(binary.parameterBytes()).contains(List.of(8, 4, 1, 4));
    assertThat(new String(binary.image(), StandardCharsets.ISO_8859_1))
        .startsWith("\177ELF")
        .contains(binary.symbol(), "gfx942");
  }
}
