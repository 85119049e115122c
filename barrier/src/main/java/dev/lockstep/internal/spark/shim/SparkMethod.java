package dev.lockstep.internal.spark.shim;

import dev.lockstep.LockstepException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/**
 * A method that is called by name, since its signature differs between Scala 2.12 and 2.13 or
 * between Spark's versions. It is looked up once. Thread safe.
 */
public final class SparkMethod implements BooleanSupplier {
  private final String description;
  private final @Nullable Method method;

  /** Finds the method with these parameters, of which {@code Object.class} stands for any type. */
  public SparkMethod(Class<?> owner, String name, Class<?>... parameters) {
    this.description = owner.getName() + "." + name + "()";
    this.method =
        Stream.of(owner.getMethods())
            .filter(found -> found.getName().equals(name) && takes(found, parameters))
            .findFirst()
            .orElse(null);
  }

  /** Returns whether this Spark has it. */
  @Override
  public boolean getAsBoolean() {
    return method != null;
  }

  /** Returns the class of its results, or {@code Object} if this Spark lacks it. */
  public Class<?> returnType() {
    return method == null ? Object.class : method.getReturnType();
  }

  /** Calls it. */
  public Object call(Object target, Object... arguments) {
    try {
      if (method == null) {
        throw new NoSuchMethodException(description);
      }
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      Interrupts.check(e.getTargetException());
      throw new LockstepException("%s failed: %s".formatted(this, e.getTargetException()), e);
    } catch (ReflectiveOperationException e) {
      throw new LockstepException(
          "This Spark has no usable %s. Lockstep runs on Spark 3.5 and 4.x.".formatted(this), e);
    }
  }

  /** Calls one that returns a {@code Seq}. */
  public <T> List<T> callForList(Class<T> element, Object target, Object... arguments) {
    List<T> list = new ArrayList<>();
    JavaConverters.asJavaIterable((scala.collection.Iterable<?>) call(target, arguments))
        .forEach(item -> list.add(element.cast(item)));
    return list;
  }

  @Override
  public String toString() {
    return description;
  }

  private static boolean takes(Method method, Class<?>[] wanted) {
    Class<?>[] actual = method.getParameterTypes();
    return actual.length == wanted.length
        && IntStream.range(0, wanted.length)
            .allMatch(i -> wanted[i] == Object.class || wanted[i] == actual[i]);
  }
}
