package dev.lockstep.internal.spark.shim.mllib;

import dev.lockstep.internal.spark.shim.mllib.plan.SparkMember;
import java.util.ArrayList;
import java.util.List;
import scala.collection.JavaConverters;

/**
 * The order of Scala's maps, which differs between its versions, and on which MLlib's forests
 * depend.
 */
public final class ScalaMaps {
  private static final SparkMember TO_MAP =
      SparkMember.named("toMap", 1, "scala.collection.mutable.HashMap");

  private ScalaMaps() {}

  /**
   * Returns the order of an immutable copy of a mutable map that got these keys one after another.
   */
  @SuppressWarnings({"unchecked", "NullAway"}) // The copy has the same keys.
  public static List<Integer> order(List<Integer> keys) {
    if (keys.size() < 2) {
      return keys;
    }
    var map = new scala.collection.mutable.HashMap<Integer, Integer>();
    keys.forEach(key -> map.update(key, key));
    // The argument is only evidence for Scala's compiler, and is never read.
    var copy = (scala.collection.Map<Integer, Integer>) TO_MAP.call(map, null);
    List<Integer> order = new ArrayList<>();
    JavaConverters.asJavaIterator(copy.keysIterator()).forEachRemaining(order::add);
    return order;
  }
}
