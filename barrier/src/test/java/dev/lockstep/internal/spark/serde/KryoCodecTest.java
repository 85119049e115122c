package dev.lockstep.internal.spark.serde;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Output;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoRegistrator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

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

  private record Holder(Object held) {}

  static Stream<Object> collections() {
    Point point = new Point(1, "a", List.of());
    List<Point> list = new ArrayList<>(List.of(point, new Point(2, "b", List.of())));
    Map<Point, Integer> map = new LinkedHashMap<>(Map.of(point, 1));
    NavigableMap<String, Point> sorted = new TreeMap<>(Comparator.reverseOrder());
    sorted.putAll(Map.of("a", point, "b", point, "c", point));
    Map<TimeUnit, Point> byEnum = new EnumMap<>(Map.of(TimeUnit.DAYS, point));
    Stream<Object> views =
        Stream.<Map<?, ?>>of(
                map,
                sorted,
                sorted.headMap("a", false),
                sorted.descendingMap(),
                byEnum,
                Map.copyOf(map),
                new HashMap<>(map),
                new ConcurrentHashMap<>(map),
                new ConcurrentSkipListMap<>(sorted),
                Collections.emptyMap(),
                Collections.emptyNavigableMap(),
                Collections.singletonMap(point, 1),
                Collections.unmodifiableMap(map),
                Collections.unmodifiableSortedMap(sorted),
                Collections.unmodifiableNavigableMap(sorted),
                Collections.synchronizedMap(map),
                Collections.checkedMap(map, Point.class, Integer.class))
            .flatMap(each -> Stream.of(each, each.keySet(), each.values(), each.entrySet()));
    return Stream.concat(
        views,
        Stream.of(
            Collections.nCopies(3, point),
            Collections.emptyList(),
            Collections.emptySet(),
            Collections.singleton(point),
            Collections.singletonList(point),
            Collections.unmodifiableCollection(list),
            Collections.unmodifiableList(list.subList(0, 1)),
            Collections.unmodifiableNavigableSet(sorted.navigableKeySet()),
            Collections.synchronizedList(list),
            Collections.checkedList(list, Point.class),
            Collections.asLifoQueue(new LinkedList<>(list)),
            Arrays.asList(list.toArray()),
            Arrays.asList(1, 2, 3).subList(1, 2),
            list.subList(1, 2),
            new LinkedList<>(list).subList(1, 2),
            new CopyOnWriteArrayList<>(list).subList(0, 1),
            new ArrayBlockingQueue<>(5, true, list),
            new ArrayDeque<>(list),
            EnumSet.of(TimeUnit.DAYS, TimeUnit.HOURS),
            Map.entry(point, list),
            sorted.firstEntry()));
  }

  @ParameterizedTest
  @MethodSource("collections")
  void everyCollectionOfTheJdkKeepsItsItemsAndTheirOrder(Object value) {
    Object copy = ((Holder) copy(new SparkConf(false), new Holder(value))).held();
    assertThat(copy).hasToString(value.toString());
    for (Class<?> kind :
        List.of(List.class, Set.class, NavigableSet.class, Queue.class, Map.class)) {
      assertThat(kind.isInstance(copy) || !kind.isInstance(value)).as("still a %s", kind).isTrue();
    }
    if (value instanceof List || value instanceof Set || value instanceof Map) {
      assertThat(copy).isEqualTo(value);
    }
  }

  @Test
  void theJdksPrivateClassesNeedNoRegistration() {
    Map<String, Integer> map = new HashMap<>(Map.of("a", 1));
    List<Object> values =
        List.of(Collections.nCopies(2, "a"), map.entrySet(), Collections.synchronizedMap(map));
    assertThat(copy(STRICT, values)).isEqualTo(values);
  }
}
