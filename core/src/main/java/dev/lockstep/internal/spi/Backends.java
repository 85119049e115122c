package dev.lockstep.internal.spi;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;

/** The backends on the class path, and the choice among them by the {@code backend} option. */
public final class Backends {
  private static final List<Backend> ALL =
      ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(Backend::name))
          .toList();

  private Backends() {}

  static List<String> names() {
    return ALL.stream().map(Backend::name).toList();
  }

  static List<Setting<?>> settings() {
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
    for (Setting<?> setting : unused(backend, options)) {
      Warnings.noEffect(setting, "on the " + backend.name() + " backend");
    }
    backend.check(options);
  }

  /**
   * Returns the options with the backend changed. Those that the new backend does not use are
   * reset, so that they cause no warning.
   */
  public static Options moveTo(String name, Options options) {
    Options moved = options.with(Setting.BACKEND.key(), name);
    for (Setting<?> setting : unused(named(name), options)) {
      moved = moved.with(setting.key(), setting.defaultText());
    }
    return moved;
  }

  private static List<Setting<?>> unused(Backend backend, Options options) {
    List<Setting<?>> used = new ArrayList<>(Setting.COMMON);
    used.addAll(backend.settings());
    if (!backend.usesGpus()) {
      used.removeAll(List.of(Setting.SHARE_GPUS, Setting.LIBRARY_PATH));
    }
    return options.changed().stream().filter(setting -> !used.contains(setting)).toList();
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
