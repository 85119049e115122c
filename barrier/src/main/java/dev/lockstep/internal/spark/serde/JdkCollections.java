package dev.lockstep.internal.spark.serde;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.esotericsoftware.kryo.serializers.FieldSerializer;
import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Modifier;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A Kryo serialiser for the JDK's collections, maps and entries that cannot be made empty and then
 * filled. One that is serialisable arrives as its own class, and a view arrives as a copy.
 */
final class JdkCollections extends Serializer<Object> {
  private static final List<Class<?>> KINDS = List.of(Collection.class, Map.class, Map.Entry.class);

  /** These have a comparator, a capacity or defaults, which an empty one would lack. */
  private static final List<Class<?>> WITH_STATE =
      List.of(SortedSet.class, SortedMap.class, BlockingQueue.class, Properties.class);

  /** The classes that have private collections, which a user could hardly register. */
  private static final List<Class<?>> OUTER_CLASSES =
      List.of(
          AbstractList.class,
          AbstractMap.class,
          ArrayList.class,
          Arrays.class,
          Collections.class,
          ConcurrentHashMap.class,
          ConcurrentSkipListMap.class,
          CopyOnWriteArrayList.class,
          EnumMap.class,
          HashMap.class,
          Hashtable.class,
          IdentityHashMap.class,
          LinkedHashMap.class,
          TreeMap.class,
          WeakHashMap.class,
          List.of().getClass().getNestHost(),
          Map.entry(0, 0).getClass(),
          EnumSet.noneOf(TimeUnit.class).getClass());

  private JdkCollections() {}

  /** Comes after the user's registrators, so that their serialisers go first. */
  static void addTo(Kryo kryo) {
    Kryo stock = new Kryo();
    for (Class<?> kind : KINDS) {
      kryo.addDefaultSerializer(
          kind,
          (owner, type) -> {
            if (isOne(type) && !canFill(type)) {
              return new JdkCollections();
            }
            Serializer<?> usual = stock.getDefaultSerializer(type);
            return usual instanceof FieldSerializer ? new FieldSerializer<>(owner, type) : usual;
          });
    }
    if (kryo.isRegistrationRequired()) {
      // By name and not by number, since the classes differ from one JDK to another.
      OUTER_CLASSES.stream()
          .flatMap(outer -> Stream.of(outer.getNestMembers()))
          .filter(type -> isOne(type) && kryo.getClassResolver().getRegistration(type) == null)
          .forEach(kryo.getClassResolver()::registerImplicit);
    }
  }

  static boolean isOne(Class<?> type) {
    return isJdks(type) && KINDS.stream().anyMatch(kind -> kind.isAssignableFrom(type));
  }

  @Override
  public void write(Kryo kryo, Output output, Object value) {
    MixedStream stream;
    try {
      stream =
          MixedStream.write(
              value instanceof Serializable ? value : copyOf(value),
              part -> !(part instanceof Serializable && isJdks(part.getClass())));
    } catch (IOException e) {
      throw new KryoException("cannot write a " + value.getClass().getName() + ": " + e, e);
    }
    kryo.writeObject(output, stream.bytes());
    kryo.writeObject(output, stream.parts().toArray());
  }

  @Override
  public Object read(Kryo kryo, Input input, Class<Object> type) {
    byte[] bytes = kryo.readObject(input, byte[].class);
    List<Object> parts = Arrays.asList(kryo.readObject(input, Object[].class));
    try {
      return new MixedStream(bytes, parts).read(kryo.getClassLoader());
    } catch (IOException | ClassNotFoundException e) {
      throw new KryoException("cannot make a " + type.getName() + ": " + e, e);
    }
  }

  private static boolean isJdks(Class<?> type) {
    return type.getModule().equals(Object.class.getModule());
  }

  private static boolean canFill(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        && Stream.of(type.getConstructors()).anyMatch(made -> made.getParameterCount() == 0)
        && WITH_STATE.stream().noneMatch(kind -> kind.isAssignableFrom(type));
  }

  @SuppressWarnings("JdkObsolete") // Only LinkedList is a list and a queue, and takes null.
  private static Object copyOf(Object view) {
    if (view instanceof Map.Entry<?, ?> entry) {
      return new AbstractMap.SimpleImmutableEntry<>(entry);
    } else if (view instanceof SortedMap<?, ?> map) {
      return new TreeMap<>(map);
    } else if (view instanceof Map<?, ?> map) {
      return new LinkedHashMap<>(map);
    } else if (view instanceof SortedSet<?> set) {
      return new TreeSet<>(set);
    } else if (view instanceof Set<?> set) {
      return new LinkedHashSet<>(set);
    }
    Collection<?> items = (Collection<?>) view;
    return view instanceof Queue ? new LinkedList<>(items) : new ArrayList<>(items);
  }
}
