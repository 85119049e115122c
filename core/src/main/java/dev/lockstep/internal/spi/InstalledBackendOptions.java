package dev.lockstep.internal.spi;

import dev.lockstep.internal.config.BackendOptions;
import dev.lockstep.internal.config.Setting;
import java.util.List;

/** The {@link BackendOptions} of the backends on the class path. */
public final class InstalledBackendOptions implements BackendOptions {
  @Override
  public List<String> backendNames() {
    return Backends.names();
  }

  @Override
  public List<Setting<?>> settings() {
    return Backends.settings();
  }
}
