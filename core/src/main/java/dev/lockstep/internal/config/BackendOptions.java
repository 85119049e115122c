package dev.lockstep.internal.config;

import java.util.List;

/**
 * What the installed backends add to the options. It is found with {@link java.util.ServiceLoader},
 * because backends are written in terms of this package and it must not depend on them in turn.
 */
public interface BackendOptions {
  /** Returns the values that the {@code backend} option takes, apart from {@code auto}. */
  List<String> backendNames();

  /** Returns the options that the backends define. */
  List<Setting<?>> settings();
}
