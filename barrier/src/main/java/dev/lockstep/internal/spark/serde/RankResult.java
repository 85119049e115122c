package dev.lockstep.internal.spark.serde;

import static java.util.Objects.requireNonNull;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.spark.shim.ContextShim;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.ClassUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Packs a rank's result for its way to the driver. Spark's Kryo fails on records and on many of the
 * JDK's collections, and Java's serialisation on those that are not {@link Serializable}.
 */
public final class RankResult {
  private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

  private RankResult() {}

  /** Returns the value itself, or a pair of Java's bytes and Kryo's, of which one may be null. */
  public static @Nullable Object pack(@Nullable Object value, SparkEnv env) {
    if (value == null || isPlain(value.getClass()) || !isStock(env)) {
      return value;
    }
    if (env.serializer() instanceof KryoSerializer) {
      return new Tuple2<>(null, kryoBytes(value, env));
    }
    try {
      MixedStream stream = MixedStream.write(value, RankResult::needsKryo);
      return new Tuple2<>(
          stream.bytes(),
          stream.parts().isEmpty() ? null : kryoBytes(new ArrayList<>(stream.parts()), env));
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "The result cannot be sent to the driver: %s. Return a record, or make the class Serializable."
              .formatted(e),
          e);
    }
  }

  @SuppressWarnings("unchecked") // The parts are packed as a list.
  public static @Nullable Object unpack(@Nullable Object packed, SparkContext context) {
    SparkEnv env = ContextShim.env(context);
    if (!(packed instanceof Tuple2<?, ?> pair) || !isStock(env)) {
      return packed;
    }
    // The caller may be one of a pool that knows none of the user's
    // jars.
    ClassLoader loader = ContextShim.classLoader(context);
    Object byKryo =
        pair._2() instanceof byte[] bytes
            ? new KryoCodec(env.conf(), loader).decode(bytes)
            : List.of();
    try {
      return pair._1() instanceof byte[] bytes
          ? new MixedStream(bytes, (List<Object>) requireNonNull(byKryo)).read(loader)
          : byKryo;
    } catch (IOException | ClassNotFoundException e) {
      throw new LockstepException("Cannot read a rank's result: " + e, e);
    }
  }

  /** Every serialiser takes these, and packing a large array would copy it. */
  private static boolean isPlain(Class<?> type) {
    return type == String.class
        || ClassUtils.isPrimitiveWrapper(type)
        || (type.isArray() && type.getComponentType().isPrimitive());
  }

  private static boolean isStock(SparkEnv env) {
    return env.serializer().getClass() == KryoSerializer.class
        || env.serializer().getClass() == JavaSerializer.class;
  }

  private static boolean needsKryo(Object part) {
    return !(part instanceof Serializable)
        && (part instanceof Record
            || part instanceof Optional
            || JdkCollections.isOne(part.getClass()));
  }

  private static byte[] kryoBytes(Object value, SparkEnv env) {
    byte[] bytes = new KryoCodec(env.conf()).encode(value, MAX_BYTES);
    if (bytes == null) {
      throw new IllegalArgumentException(
          "The result takes more than 2 GiB when serialised. Return rows with mapPartitions().");
    }
    return bytes;
  }
}
