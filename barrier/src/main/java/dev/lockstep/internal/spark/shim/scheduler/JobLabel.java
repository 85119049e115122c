package dev.lockstep.internal.spark.shim.scheduler;

import dev.lockstep.internal.util.UserCode;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.util.CallSite;
import org.apache.spark.util.Utils$;
import scala.runtime.AbstractFunction1;

/** Names the Spark jobs that a thread starts. What the user has set stays. */
public final class JobLabel {
  static final String DESCRIPTION = "spark.job.description";

  private JobLabel() {}

  /** Runs a body whose Spark jobs have a description, and the user's line as their call site. */
  public static <V> V during(SparkContext context, String description, Supplier<V> body) {
    CallSite site =
        Utils$.MODULE$.getCallSite(
            new AbstractFunction1<String, Object>() {
              @Override
              public Object apply(String className) {
                return UserCode.isLibrary(className);
              }
            });
    Map<String, String> labels =
        new HashMap<>(
            Map.of(
                DESCRIPTION,
                description,
                CallSite.SHORT_FORM(),
                site.shortForm(),
                CallSite.LONG_FORM(),
                site.longForm()));
    labels.keySet().removeIf(key -> context.getLocalProperty(key) != null);
    labels.forEach(context::setLocalProperty);
    try {
      return body.get();
    } finally {
      labels.keySet().forEach(key -> context.setLocalProperty(key, null));
    }
  }
}
