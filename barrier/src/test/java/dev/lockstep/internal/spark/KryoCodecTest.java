package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Output;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoRegistrator;
import org.junit.jupiter.api.Test;

class KryoCodecTest {
  private record Point(int x, String name, List<Point> near) {}

  /** Has a field that Kryo cannot write unaided. */
  static final class Odd {
    final Thread thread = Thread.currentThread();
  }

  public static final class OddRegistrator implements KryoRegistrator {
    public OddRegistrator() {}

    @Override
    public void registerClasses(Kryo kryo) {
      kryo.register(Point.class);
      kryo.register(
          Odd.class,
          new Serializer<Odd>() {
            @Override
            public void write(Kryo owner, Output output, Odd value) {}

            @Override
            public Odd read(Kryo owner, com.esotericsoftware.kryo.io.Input input, Class<Odd> type) {
              return new Odd();
            }
          });
    }
  }

  private static final SparkConf STRICT =
      new SparkConf(false).set("spark.kryo.registrationRequired", "true");

  @Test
  void modernJavaAndVectorsSurviveWithAndWithoutRegistration() {
    Point shared = new Point(2, null, List.of());
    List<Object> values =
        Arrays.asList(
            null,
            new Point(1, "a", List.of(shared, shared)),
            List.of(1, 2, 3),
            List.of(1, 2, 3).subList(1, 2),
            Stream.of("a", null).toList(),
            Set.of(1),
            Set.of(1, 2, 3),
            Map.of("a", 1),
            Map.of("a", List.of(1), "b", List.of()),
            Optional.of("a"),
            Optional.empty(),
            new HashMap<>(Map.of(1, 2)),
            new double[][] {{1}},
            org.apache.spark.ml.linalg.Vectors.dense(new double[] {1, 2}),
            org.apache.spark.ml.linalg.Vectors.sparse(9, new int[] {3}, new double[] {1}));
    for (SparkConf conf :
        List.of(
            new SparkConf(false),
            STRICT.clone().set("spark.kryo.classesToRegister", Point.class.getName()))) {
      for (Object value : values) {
        assertThat(copy(conf, value)).isEqualTo(value);
      }
    }
  }

  @Test
  void theUsersRegistratorCounts() {
    SparkConf conf = STRICT.clone().set("spark.kryo.registrator", OddRegistrator.class.getName());
    assertThat(copy(conf, new Odd())).isInstanceOf(Odd.class);
    assertThat(copy(conf, new Point(1, "", null))).isEqualTo(new Point(1, "", null));
  }

  @Test
  void whatIsRefusedLeavesTheCodecUsable() {
    KryoCodec codec = new KryoCodec(STRICT);
    assertThatThrownBy(() -> codec.encode(List.of(new Point(1, "", null)), 1000))
        .hasMessageContainingAll("KryoCodecTest$Point", "spark.kryo.classesToRegister");
    assertThat(codec.encode(List.of(new long[1000]), 100)).isNull();
    assertThat(codec.decode(codec.encode(List.of("a"), 100))).isEqualTo(List.of("a"));
  }

  private static Object copy(SparkConf conf, Object value) {
    return new KryoCodec(conf).decode(new KryoCodec(conf).encode(value, 10_000));
  }
}
