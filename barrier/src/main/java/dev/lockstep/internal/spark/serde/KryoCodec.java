package dev.lockstep.internal.spark.serde;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.io.Output;
import dev.lockstep.internal.comm.ObjectCodec;
import java.util.Objects;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoSerializer;
import org.jspecify.annotations.Nullable;

/** Serialises objects with Spark's Kryo, as the application has set it up. Thread safe. */
public final class KryoCodec implements ObjectCodec {
  private static final String REGISTRATORS = "spark.kryo.registrator";
  private static final String CLASSES = "spark.kryo.classesToRegister";
  private static final int FIRST_BUFFER_BYTES = 4096;

  private final SparkConf conf;
  private final ClassLoader loader;
  private @Nullable Kryo kryo;

  /** Takes the calling thread's class loader, which on a task's thread has the user's jars. */
  public KryoCodec(SparkConf conf) {
    this(conf, Thread.currentThread().getContextClassLoader());
  }

  KryoCodec(SparkConf conf, ClassLoader loader) {
    this.conf = conf;
    this.loader = loader;
  }

  @Override
  public synchronized byte @Nullable [] encode(@Nullable Object value, int maxBytes) {
    Output output = new Output(Math.min(FIRST_BUFFER_BYTES, maxBytes), maxBytes);
    Kryo writer = kryo();
    try {
      writer.writeClassAndObject(output, value);
      return output.toBytes();
    } catch (KryoException | IllegalArgumentException | UnsupportedOperationException e) {
      String reason = String.valueOf(e.getMessage());
      if (reason.startsWith("Buffer overflow")) {
        return null;
      }
      throw refusal("write", reason, e);
    }
  }

  @Override
  public synchronized @Nullable Object decode(byte[] bytes) {
    try {
      return kryo().readClassAndObject(new com.esotericsoftware.kryo.io.Input(bytes));
    } catch (KryoException e) {
      throw refusal("read", String.valueOf(e.getMessage()), e);
    }
  }

  private static IllegalArgumentException refusal(String action, String reason, Exception cause) {
    return new IllegalArgumentException(
        "Kryo cannot %s the object: %s%nList classes in %s, or give them a serialiser in a %s."
            .formatted(action, reason, CLASSES, REGISTRATORS),
        cause);
  }

  private Kryo kryo() {
    if (kryo == null) {
      Thread thread = Thread.currentThread();
      ClassLoader own = thread.getContextClassLoader();
      thread.setContextClassLoader(loader);
      try {
        kryo = create();
      } catch (Exception e) { // Scala throws checked ones too.
        throw new IllegalArgumentException(
            "Cannot set up Kryo: %s. Check %s and %s."
                .formatted(Objects.requireNonNullElse(e.getCause(), e), CLASSES, REGISTRATORS),
            e);
      } finally {
        thread.setContextClassLoader(own);
      }
    }
    return kryo;
  }

  /**
   * Registering a record fails until Kryo knows how to write one. So our registrator goes first,
   * and the listed classes, which Spark would register even earlier, go last.
   */
  private Kryo create() throws ClassNotFoundException {
    SparkConf ours =
        conf.clone()
            .remove(CLASSES)
            .set(REGISTRATORS, JavaRegistrator.class.getName() + "," + conf.get(REGISTRATORS, ""));
    Kryo made = new KryoSerializer(ours).newKryo();
    JdkCollections.addTo(made);
    for (String name : conf.get(CLASSES, "").split(",", -1)) {
      if (!name.isBlank()) {
        made.register(Class.forName(name.strip(), false, loader));
      }
    }
    return made;
  }
}
