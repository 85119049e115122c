package dev.lockstep.connect;

import dev.lockstep.internal.connect.StandIns;
import dev.lockstep.internal.ml.persist.StockClass;
import dev.lockstep.internal.spark.conf.Acceleration;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.ml.Transformer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connect.plugin.MLBackendPlugin;

/**
 * Sends a Spark Connect client's unchanged {@code pyspark.ml} code to Lockstep's estimators,
 * evaluators and models. Name it in the server's {@code spark.connect.ml.backend.classes}. A client
 * turns it off for its own session with {@code spark.lockstep.accelerate=false}.
 */
public final class LockstepBackend implements MLBackendPlugin {
  private static final Map<String, String> REPLACEMENTS =
      Stream.concat(Stream.of(StandIns.class.getClasses()), models())
          .collect(Collectors.toMap(type -> StockClass.of(type).getName(), Class::getName));

  /** Spark calls this. */
  public LockstepBackend() {}

  @Override
  public Optional<String> transform(String operator) {
    // The server makes the client's session the active one while it serves a request.
    return Optional.ofNullable(REPLACEMENTS.get(operator))
        .filter(ours -> Acceleration.isOn(SparkSession.active()));
  }

  private static Stream<Class<?>> models() {
    return ServiceLoader.load(Transformer.class, LockstepBackend.class.getClassLoader()).stream()
        .<Class<?>>map(ServiceLoader.Provider::type)
        .filter(type -> !StockClass.of(type).equals(type));
  }
}
