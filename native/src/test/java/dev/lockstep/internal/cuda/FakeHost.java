package dev.lockstep.internal.cuda;

import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.OptionalLibraries;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.testing.LocalRanks;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * A host with a fake CUDA and a fake NCCL. It records open resources and misuses, and can make any
 * call fail.
 */
public class FakeHost {
  /** A code that means nothing special to either library's caller. */
  public static final int FAILURE = 3;

  /** The calls that only explain a failure. */
  public static final String NEVER_FAILING = "describe|nameOf|.*Get(Last)?Error.*";

  public final FakeCuda cuda = new FakeCuda(this);
  public final FakeNccl nccl = new FakeNccl(this);

  /** Uses that the real libraries would answer with a crash, a hang or garbage. */
  public final List<String> misuses = new CopyOnWriteArrayList<>();

  private final Map<Long, String> open = new ConcurrentHashMap<>();
  private final Map<String, Integer> calls = new ConcurrentHashMap<>();
  private final AtomicLong handles = new AtomicLong(100);
  private volatile String failingCall = "";
  private volatile int failingTurn;

  public final List<String> ranges = new CopyOnWriteArrayList<>();
  public final List<String> compilations = new CopyOnWriteArrayList<>();

  /** The executors' variables. */
  public final Map<String, String> environment = new HashMap<>();

  /** Returns what kernels' parameters the compiler reports. */
  protected Optional<List<Integer>> compiledParameters() {
    return Optional.empty();
  }

  /** Every source compiles to the one kernel that {@link FakeCuda#cuLaunchKernel} runs. */
  protected final OptionalLibraries optional() {
    return new OptionalLibraries() {
      @Override
      public KernelCompiler compiler() {
        return (source, architecture) -> {
          compilations.add(source.name() + " on " + Thread.currentThread().getName());
          if (source.code().equals("broken")) {
            throw new IllegalArgumentException("It does not compile.");
          }
          return new KernelCompiler.Binary(new byte[1], source.name(), compiledParameters());
        };
      }

      @Override
      public Function<GpuLibraries, BlasApi> blas() {
        throw new BackendException("this host lacks cuBLAS.");
      }

      @Override
      public ProfilerRanges ranges() {
        return (name, step) -> {
          ranges.add(name);
          step.run();
        };
      }
    };
  }

  public GpuLibraries libraries() {
    return new GpuLibraries(
        new Nvidia(),
        faulty(CudaApi.class, cuda),
        faulty(NcclApi.class, nccl),
        optional(),
        "",
        environment);
  }

  /** Returns the interfaces whose calls it counts, and can fail. */
  public List<Class<?>> interfaces() {
    return List.of(CudaApi.class, NcclApi.class);
  }

  @Override
  public String toString() {
    return "NVIDIA";
  }

  public LocalRanks ranks(int size) {
    return new LocalRanks(new NcclBackend(request -> libraries()), size);
  }

  /** Makes a call fail at its nth use, from 1. */
  public void failAt(String call, int turn) {
    failingCall = call;
    failingTurn = turn;
  }

  public boolean hasFailed() {
    return calls.getOrDefault(failingCall, 0) >= failingTurn;
  }

  public Map<String, Integer> calls() {
    return new TreeMap<>(calls);
  }

  public List<String> openResources() {
    return List.copyOf(open.values());
  }

  long open(String kind) {
    return open(kind, handles.incrementAndGet());
  }

  long open(String kind, long handle) {
    open.put(handle, kind);
    return handle;
  }

  void use(String kind, long handle) {
    require(kind.equals(open.get(handle)), "use of a " + kind + " that is not open");
  }

  int close(String kind, long handle) {
    use(kind, handle);
    open.remove(handle);
    return 0;
  }

  void require(boolean rule, String misuse) {
    if (!rule) {
      misuses.add(misuse);
    }
  }

  /** A release that fails still releases: its caller may not try again. */
  protected final <T> T faulty(Class<T> api, T fake) {
    return api.cast(
        Proxy.newProxyInstance(
            api.getClassLoader(),
            new Class<?>[] {api},
            (proxy, method, arguments) -> {
              String name = method.getName();
              if (name.matches(NEVER_FAILING)) {
                return method.invoke(fake, arguments);
              }
              if (calls.merge(name, 1, Integer::sum) != failingTurn || !name.equals(failingCall)) {
                return method.invoke(fake, arguments);
              }
              if (name.matches(
                  ".*(Destroy|Free|Release|Pop|Abort|Unload|Deregister|Unregister|GroupEnd|EndCapture).*")) {
                method.invoke(fake, arguments);
              }
              return FAILURE;
            }));
  }
}
