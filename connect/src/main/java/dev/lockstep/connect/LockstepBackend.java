package dev.lockstep.connect;

import dev.lockstep.internal.connect.StandIns;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.connect.plugin.MLBackendPlugin;

/**
 * Sends a Spark Connect client's unchanged {@code pyspark.ml} code to Lockstep's estimators. Name
 * it in the server's {@code spark.connect.ml.backend.classes}.
 */
public final class LockstepBackend implements MLBackendPlugin {
  private static final Map<String, String> REPLACEMENTS =
      Stream.of(StandIns.class.getClasses())
          .collect(
              Collectors.toMap(
                  type -> type.getSuperclass().getSuperclass().getName(), Class::getName));

  /** Spark calls this. */
  public LockstepBackend() {}

  @Override
  public Optional<String> transform(String operator) {
    return Optional.ofNullable(REPLACEMENTS.get(operator));
  }
}
