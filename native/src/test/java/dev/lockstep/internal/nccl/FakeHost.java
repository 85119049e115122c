package dev.lockstep.internal.nccl;

import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.testing.LocalRanks;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;

/**
 * The books that the fake libraries share: what is open, which call fails, which rule was broken.
 */
final class FakeHost {
  /** A code that means nothing special to either library's caller. */
  static final int FAILURE = 3;

  final FakeCuda cuda = new FakeCuda(this);
  final FakeNccl nccl = new FakeNccl(this);

  /** Uses that the real libraries would answer with a crash, a hang or garbage. */
  final List<String> misuses = new CopyOnWriteArrayList<>();

  private final Map<Long, String> open = new ConcurrentHashMap<>();
  private final Map<String, Integer> calls = new ConcurrentHashMap<>();
  private final AtomicLong handles = new AtomicLong(100);
  private volatile String failingCall = "";
  private volatile int failingTurn;

  final List<String> ranges = new CopyOnWriteArrayList<>();

  /** The executors' variables. */
  final Map<String, String> environment = new HashMap<>();

  /** The compiler makes each kernel {@link FakeCuda#cuLaunchKernel the one}. */
  Libraries libraries() {
    Extras extras =
        new Extras() {
          @Override
          public KernelCompiler compiler() {
            return (source, capability) -> new KernelCompiler.Binary(new byte[1], source.name());
          }

          @Override
          public BiFunction<GpuContext, GpuStream, DeviceBlas> blas() {
            throw new BackendException("this host lacks cuBLAS.");
          }

          @Override
          public Ranges ranges() {
            return (name, step) -> {
              ranges.add(name);
              step.run();
            };
          }
        };
    return new Libraries(
        faulty(CudaApi.class, cuda), faulty(NcclApi.class, nccl), extras, "", environment);
  }

  LocalRanks ranks(int size) {
    return new LocalRanks(new NcclBackend(request -> libraries()), size);
  }

  /** Makes a call fail at its nth use, from 1. */
  void failAt(String call, int turn) {
    failingCall = call;
    failingTurn = turn;
  }

  boolean hasFailed() {
    return calls.getOrDefault(failingCall, 0) >= failingTurn;
  }

  Map<String, Integer> calls() {
    return new TreeMap<>(calls);
  }

  List<String> openResources() {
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
  private <T> T faulty(Class<T> api, T fake) {
    return api.cast(
        Proxy.newProxyInstance(
            api.getClassLoader(),
            new Class<?>[] {api},
            (proxy, method, arguments) -> {
              String name = method.getName();
              if (name.equals("describe")) {
                return method.invoke(fake, arguments);
              }
              if (calls.merge(name, 1, Integer::sum) != failingTurn || !name.equals(failingCall)) {
                return method.invoke(fake, arguments);
              }
              if (name.matches(".*(Destroy|Free|Release|Pop|Abort|Unload|Deregister|GroupEnd).*")) {
                method.invoke(fake, arguments);
              }
              return FAILURE;
            }));
  }
}
