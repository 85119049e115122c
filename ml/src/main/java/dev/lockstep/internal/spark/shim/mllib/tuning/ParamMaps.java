package dev.lockstep.internal.spark.shim.mllib.tuning;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;

/** The private way to list a {@code ParamMap}. The public one returns a {@code Seq}. */
public final class ParamMaps {
  private ParamMaps() {}

  public static Map<Param<?>, Object> values(ParamMap map) {
    Map<Param<?>, Object> values = new HashMap<>();
    map.toList().forEach(pair -> values.put(pair.param(), pair.value()));
    return values;
  }
}
