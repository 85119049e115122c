package dev.lockstep.internal.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.cpu.CpuBackend;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Tests of the choice of backend, where the class path has only the CPU backend. */
class BackendsTest {
  @Test
  void autoTakesTheCpuWhereThereAreNoGpus() {
    assertThat(Backends.select(Options.DEFAULTS, false, true).name()).isEqualTo("cpu");
  }

  @Test
  void assignedGpusLeadToTheCpuOnlyOnRequest() {
    assertThatThrownBy(() -> Backends.select(Options.DEFAULTS, true, false))
        .hasMessageContaining("lacks a backend for the GPUs");
    assertThat(Backends.select(Options.DEFAULTS.with("backend", "CPU"), true, false).name())
        .isEqualTo("cpu");
  }

  @Test
  void theGpuThatIsThereDecidesAndThenItsLibraries() {
    Backend absent = gpus(false, 0);
    Backend withoutLibraries = gpus(true, 0);
    Backend usable = gpus(true, 1);
    assertThat(Backends.forGpus(List.of(absent, withoutLibraries), Options.DEFAULTS))
        .isSameAs(withoutLibraries);
    assertThat(Backends.forGpus(List.of(withoutLibraries, usable, gpus(true, 2)), Options.DEFAULTS))
        .isSameAs(usable);
    assertThat(
            Backends.forGpus(List.of(new CpuBackend(), absent, gpus(false, 0)), Options.DEFAULTS))
        .isSameAs(absent);
  }

  private static Backend gpus(boolean seen, int usable) {
    Map<String, Object> answers =
        Map.of(
            "usesGpus",
            true,
            "seesGpus",
            seen,
            "localGpus",
            usable,
            "toString",
            seen + " " + usable);
    return (Backend)
        Proxy.newProxyInstance(
            Backend.class.getClassLoader(),
            new Class<?>[] {Backend.class},
            (proxy, method, arguments) -> answers.get(method.getName()));
  }
}
