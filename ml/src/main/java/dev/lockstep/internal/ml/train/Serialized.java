package dev.lockstep.internal.ml.train;

import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.JavaSerializer;
import scala.reflect.ClassTag$;

/** A fit's results and states as bytes, which need no registration with Kryo. */
public final class Serialized {
  private Serialized() {}

  public static byte[] write(Serializable value) {
    return SerializationUtils.serialize(value);
  }

  /** Commons Lang's reader would not see the classes of a jar that was submitted. */
  public static Object read(byte[] bytes) {
    return new JavaSerializer(new SparkConf(false))
        .newInstance()
        .deserialize(
            ByteBuffer.wrap(bytes),
            Serialized.class.getClassLoader(),
            ClassTag$.MODULE$.<Object>apply(Object.class));
  }
}
