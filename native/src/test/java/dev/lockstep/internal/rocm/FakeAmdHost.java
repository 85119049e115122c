package dev.lockstep.internal.rocm;

import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.rocm.jna.Hip;
import dev.lockstep.internal.rocm.jna.JnaHip;
import dev.lockstep.internal.rocm.jna.JnaRccl;
import dev.lockstep.internal.rocm.jna.Rccl;
import dev.lockstep.testing.LocalRanks;
import java.util.List;
import java.util.Optional;

/** A host whose fakes are called through the binding for AMD's libraries. */
public final class FakeAmdHost extends FakeHost {
  @Override
  public GpuLibraries libraries() {
    JnaHip hip = new JnaHip(faulty(Hip.class, new FakeHip(cuda)));
    return new GpuLibraries(
        new Amd(hip, LocalRanks.HOST),
        hip,
        new JnaRccl(faulty(Rccl.class, new FakeRccl(nccl))),
        optional(),
        "",
        environment);
  }

  @Override
  public LocalRanks ranks(int size) {
    return new LocalRanks(new RcclBackend(request -> libraries()), size);
  }

  @Override
  public List<Class<?>> interfaces() {
    return List.of(Hip.class, Rccl.class);
  }

  @Override
  protected Optional<List<Integer>> compiledParameters() {
    return Optional.of(List.of(Long.BYTES, Integer.BYTES));
  }

  @Override
  public String toString() {
    return "AMD";
  }
}
