package dev.lockstep.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.connect.StandIns;
import dev.lockstep.ml.KMeans;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.xbean.asm9.tree.ClassNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The defaults of each estimator in the jar against those of Spark's class. */
class DefaultsIT {
  static List<Class<?>> estimators() throws IOException, ClassNotFoundException {
    List<Class<?>> found = new ArrayList<>();
    for (ClassNode node : JavaApi.classesOf(Releases.JAR)) {
      if (node.superName.matches("(org/apache/spark|dev/lockstep)/ml/.*")) {
        found.add(Class.forName(node.name.replace('/', '.')));
      }
    }
    found.removeIf(type -> !Estimator.class.isAssignableFrom(type));
    assertThat(found).contains(KMeans.class, StandIns.KMeans.class);
    return found;
  }

  @ParameterizedTest
  @MethodSource("estimators")
  void everyDefaultIsSparks(Class<?> type) throws ReflectiveOperationException {
    Class<?> stockType = type;
    while (!stockType.getName().startsWith("org.apache.spark.")) {
      stockType = stockType.getSuperclass();
    }
    Params ours = (Params) type.getConstructor().newInstance();
    Params stock = (Params) stockType.getConstructor(String.class).newInstance(ours.uid());

    assertThat(values(ours)).isNotEmpty().isEqualTo(values(stock));
    assertThat(values(ours.copy(ParamMap.empty()))).isEqualTo(values(stock));
    assertThat(ours.params()).noneMatch(ours::isSet);
    assertThat(ours.uid())
        .startsWith(((Params) stockType.getConstructor().newInstance()).uid().split("_")[0] + "_");
  }

  @Test
  @SuppressWarnings("serial") // It is never serialised.
  void aUsersSubclassHashesItsOwnNameAsItDoesOnSpark() {
    KMeans subclass = new KMeans() {};
    assertThat(subclass.getSeed()).isEqualTo(subclass.getClass().getName().hashCode());
  }

  private static Map<String, String> values(Params estimator) {
    Map<String, String> values = new TreeMap<>();
    for (Param<?> any : estimator.params()) {
      Param<Object> param = estimator.getParam(any.name());
      if (estimator.isDefined(param)) {
        values.put(param.name(), param.jsonEncode(estimator.getOrDefault(param)));
      }
    }
    return values;
  }
}
