package dev.lockstep.internal.spark.conf;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import org.apache.spark.sql.SparkSession;

/**
 * The switch for code that names only Spark's classes. The Python package calls this, and a wheel
 * can meet another release's jar, so its name and its method must not change.
 */
public final class Acceleration {
  private Acceleration() {}

  /** Returns whether Lockstep's classes replace Spark's in this session, as it is now. */
  public static boolean isOn(SparkSession session) {
    return SparkSettings.options(ScalaBridge.toJava(session.conf().getAll().iterator()))
        .get(Setting.ACCELERATE);
  }
}
