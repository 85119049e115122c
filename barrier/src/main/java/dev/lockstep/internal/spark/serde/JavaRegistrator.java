package dev.lockstep.internal.spark.serde;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Output;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.serializer.KryoRegistrator;

/**
 * Adds serialisers to Spark's Kryo 4 for what Java has gained since it was written: records and
 * unmodifiable collections.
 */
public final class JavaRegistrator implements KryoRegistrator {
  /** What nobody would expect to have to register. */
  private static final List<Class<?>> EVERYDAY =
      List.of(
          ArrayList.class,
          LinkedList.class,
          HashMap.class,
          LinkedHashMap.class,
          TreeMap.class,
          HashSet.class,
          LinkedHashSet.class,
          TreeSet.class,
          Object[].class,
          double[][].class,
          float[][].class,
          long[][].class,
          int[][].class,
          byte[][].class);

  /** Spark calls this. */
  public JavaRegistrator() {}

  @Override
  public void registerClasses(Kryo kryo) {
    kryo.addDefaultSerializer(Record.class, (owner, type) -> new RecordSerializer(type));
    // Stream.toList() allows nulls, which List.of() does not.
    Serializer<?> lists =
        new Unmodifiable<List<?>>(List::toArray, items -> Arrays.stream(items).toList());
    Serializer<?> sets = new Unmodifiable<Set<?>>(Set::toArray, items -> Set.of(items));
    Serializer<?> maps =
        new Unmodifiable<Map<?, ?>>(JavaRegistrator::flatten, JavaRegistrator::pairUp);
    Stream.of(List.of(), List.of(0), List.of(0).subList(0, 0))
        .forEach(list -> kryo.register(list.getClass(), lists));
    Stream.of(Set.of(), Set.of(0)).forEach(set -> kryo.register(set.getClass(), sets));
    Stream.of(Map.of(), Map.of(0, 0)).forEach(map -> kryo.register(map.getClass(), maps));
    kryo.register(
        Optional.class,
        new Unmodifiable<Optional<?>>(
            value -> value.stream().toArray(), items -> Arrays.stream(items).findAny()));
    EVERYDAY.forEach(kryo::register);
  }

  private static Object[] flatten(Map<?, ?> map) {
    return map.entrySet().stream()
        .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
        .toArray();
  }

  private static Map<?, ?> pairUp(Object[] items) {
    return IntStream.range(0, items.length / 2)
        .boxed()
        .collect(
            Collectors.toUnmodifiableMap(pair -> items[2 * pair], pair -> items[2 * pair + 1]));
  }

  /** For a type that can only be made whole from its items. */
  private static class Unmodifiable<T> extends Serializer<T> {
    private final Function<T, Object[]> takeApart;
    private final Function<Object[], T> assemble;

    Unmodifiable(Function<T, Object[]> takeApart, Function<Object[], T> assemble) {
      this.takeApart = takeApart;
      this.assemble = assemble;
    }

    @Override
    public void write(Kryo kryo, Output output, T value) {
      Object[] items = takeApart.apply(value);
      output.writeVarInt(items.length, true);
      for (Object item : items) {
        kryo.writeClassAndObject(output, item);
      }
    }

    @Override
    public T read(Kryo kryo, com.esotericsoftware.kryo.io.Input input, Class<T> type) {
      Object[] items = new Object[input.readVarInt(true)];
      Arrays.setAll(items, index -> kryo.readClassAndObject(input));
      return assemble.apply(items);
    }
  }

  private static final class RecordSerializer extends Unmodifiable<Object> {
    RecordSerializer(Class<?> type) {
      super(value -> components(type, value), items -> construct(type, items));
    }

    private static Object[] components(Class<?> type, Object value) {
      RecordComponent[] components = type.getRecordComponents();
      Object[] items = new Object[components.length];
      try {
        for (int i = 0; i < items.length; i++) {
          Field field = type.getDeclaredField(components[i].getName());
          field.setAccessible(true);
          items[i] = field.get(value);
        }
      } catch (ReflectiveOperationException e) {
        throw new KryoException("cannot read the record " + type.getName(), e);
      }
      return items;
    }

    private static Object construct(Class<?> type, Object[] items) {
      try {
        Constructor<?> canonical =
            type.getDeclaredConstructor(
                Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getType)
                    .toArray(Class<?>[]::new));
        canonical.setAccessible(true);
        return canonical.newInstance(items);
      } catch (ReflectiveOperationException e) {
        throw new KryoException("cannot make the record " + type.getName(), e);
      }
    }
  }
}
