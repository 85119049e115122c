package dev.lockstep.internal.spi;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The backends on the class path, and the choice among them by the {@code backend} option. */
public final class Backends {
  private static final List<Backend> ALL =
      ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(Backend::isExperimental).thenComparing(Backend::name))
          .toList();

  /** By library path. Every task asks, and an answer takes a search of the host's files. */
  private static final Map<String, Backend> FOR_HOST = new ConcurrentHashMap<>();

  private Backends() {}

  static List<String> names() {
    return ALL.stream().map(Backend::name).sorted().toList();
  }

  static List<Setting<?>> settings() {
    return ALL.stream().flatMap(backend -> backend.settings().stream()).distinct().toList();
  }

  public static Backend named(String name) {
    return ALL.stream()
        .filter(backend -> backend.name().equals(name))
        .findFirst()
        .orElseThrow(() -> missing("the backend " + name));
  }

  /**
   * Returns an executor's backend for a job whose driver chose the named one. A driver cannot see
   * whose GPUs its executors have, so under {@code auto} each looks for itself.
   */
  public static Backend onExecutor(String name, Options options) {
    Backend chosen = named(name);
    return chosen.usesGpus() && options.get(Setting.BACKEND).equals(Setting.AUTO)
        ? forGpus(options)
        : chosen;
  }

  /**
   * Returns the backend that the options name if that uses GPUs, or else the one for this host's.
   */
  public static Backend forGpus(Options options) {
    return ALL.stream()
        .filter(
            backend -> backend.usesGpus() && backend.name().equals(options.get(Setting.BACKEND)))
        .findFirst()
        .orElseGet(
            () ->
                FOR_HOST.computeIfAbsent(
                    options.get(Setting.LIBRARY_PATH), unused -> forGpus(ALL, options)));
  }

  /**
   * A host with several vendors' GPUs may have only one's libraries. With none, a backend says what
   * is missing.
   */
  static Backend forGpus(List<Backend> backends, Options options) {
    List<Backend> all = backends.stream().filter(Backend::usesGpus).toList();
    List<Backend> seen = all.stream().filter(Backend::seesGpus).toList();
    return Stream.of(
            seen.stream().filter(backend -> seen.size() > 1 && backend.localGpus(options) > 0),
            seen.stream(),
            all.stream())
        .flatMap(candidates -> candidates)
        .findFirst()
        .orElseThrow(() -> missing("a backend for the GPUs"));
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
    if (gpusAssigned) {
      return forGpus(options);
    }
    return ALL.stream()
        .filter(backend -> local && backend.usesGpus() && backend.localGpus(options) > 0)
        .findFirst()
        .orElseGet(() -> named("cpu"));
  }

  private static LockstepException missing(String what) {
    return new LockstepException(
        ("The class path lacks %s; it has %s. Ship lockstep.jar whole, or merge META-INF/services"
                + " when shading it.")
            .formatted(what, names()));
  }
}
