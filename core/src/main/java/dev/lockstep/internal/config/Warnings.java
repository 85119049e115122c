package dev.lockstep.internal.config;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The warnings about settings. Each is logged once in a process, since jobs repeat their settings.
 * Thread safe.
 */
public final class Warnings {
  private static final Logger LOG = LoggerFactory.getLogger(Warnings.class);
  private static final Set<String> GIVEN = ConcurrentHashMap.newKeySet();

  private Warnings() {}

  /** Returns whether the warning was new. */
  public static boolean once(String warning) {
    boolean isNew = GIVEN.add(warning);
    if (isNew) {
      LOG.warn("{}", warning);
    }
    return isNew;
  }

  /** Warns that a setting is ignored. {@code why} follows the words "has no effect". */
  public static void noEffect(Setting<?> setting, String why) {
    once("%s has no effect %s.".formatted(setting, why));
  }
}
