package dev.lockstep.internal.backend;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Warnings;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;

/** Finds the backends and applies the {@code backend} option. */
public final class Backends {
  private static final List<Backend> ALL =
      ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(Backend::name))
          .toList();

  private Backends() {}

  public static List<String> names() {
    return ALL.stream().map(Backend::name).toList();
  }

  public static List<Setting<?>> settings() {
    return ALL.stream().flatMap(backend -> backend.settings().stream()).toList();
  }

  public static Backend named(String name) {
    return ALL.stream()
        .filter(backend -> backend.name().equals(name))
        .findFirst()
        .orElseThrow(() -> missing("the backend " + name));
  }

  /**
   * Chooses a job's backend. Assigned GPUs never lead to the CPU: a job that silently ran 50 times
   * slower would be worse than one that says what is missing.
   *
   * @param local whether the executors run on this host
   */
  public static Backend select(Options options, boolean gpusAssigned, boolean local) {
    Backend backend = choose(options, gpusAssigned, local);
    check(backend, options);
    return backend;
  }

  /** Warns of the options that a backend does not use, and lets it check its own. */
  public static void check(Backend backend, Options options) {
    for (Setting<?> setting : options.changed()) {
      boolean used =
          List.of(Setting.SHARE_GPUS, Setting.LIBRARY_PATH).contains(setting)
              ? backend.usesGpus()
              : (Setting.COMMON.contains(setting) || backend.settings().contains(setting));
      if (!used) {
        Warnings.noEffect(setting, "on the " + backend.name() + " backend");
      }
    }
    backend.check(options);
  }

  private static Backend choose(Options options, boolean gpusAssigned, boolean local) {
    String name = options.get(Setting.BACKEND);
    if (!name.equals(Setting.AUTO)) {
      return named(name);
    }
    for (Backend backend : ALL) {
      if (backend.usesGpus() && (gpusAssigned || (local && backend.localGpus(options) > 0))) {
        return backend;
      }
    }
    if (gpusAssigned) {
      throw missing("a backend for the GPUs that Spark assigned");
    }
    return named("cpu");
  }

  private static LockstepException missing(String what) {
    return new LockstepException(
        ("The class path lacks %s; it has %s. Ship lockstep.jar whole, or merge META-INF/services"
                + " when shading it.")
            .formatted(what, names()));
  }
}
