package dev.lockstep.e2e;

import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Stops the application after its last suite. If the driver only exited, a local cluster's workers
 * would go on replacing executors while it did.
 */
public final class StopSpark implements BeforeAllCallback {
  public StopSpark() {}

  @Override
  public void beforeAll(ExtensionContext context) {
    context
        .getRoot()
        .getStore(ExtensionContext.Namespace.GLOBAL)
        .getOrComputeIfAbsent(StopSpark.class, key -> App.SPARK);
  }
}
