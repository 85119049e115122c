package dev.lockstep.internal.spark.shim;

import dev.lockstep.LockstepException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.lang3.reflect.MethodUtils;
import scala.collection.JavaConverters;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.List$;
import scala.reflect.ClassTag;

/**
 * Crosses between Java and Scala in ways that link on both Scala 2.12 and 2.13. Their {@code Seq}
 * is not the same class, so a method with one in its signature is called by name.
 */
public final class ScalaBridge {
  private ScalaBridge() {}

  /** Returns the tag that Spark's Java API uses for every type. */
  public static <T> ClassTag<T> anyTag() {
    return scala.reflect.ClassTag$.MODULE$.apply(Object.class);
  }

  public static <T> Iterator<T> toJava(scala.collection.Iterator<T> rows) {
    return JavaConverters.asJavaIterator(rows);
  }

  public static <T> scala.collection.Iterator<T> toScala(Iterator<T> rows) {
    return JavaConverters.asScalaIterator(rows);
  }

  public static <T> scala.collection.immutable.List<T> listOf(List<T> elements) {
    scala.collection.immutable.List<T> list = List$.MODULE$.empty();
    for (int i = elements.size() - 1; i >= 0; i--) {
      list = new $colon$colon<>(elements.get(i), list);
    }
    return list;
  }

  /** Calls a method that returns a {@code Seq}. */
  public static <T> List<T> callForList(
      Class<T> element, Object target, String method, Object... arguments) {
    List<T> list = new ArrayList<>();
    JavaConverters.asJavaIterable((scala.collection.Iterable<?>) call(target, method, arguments))
        .forEach(item -> list.add(element.cast(item)));
    return list;
  }

  /** Calls the public method of that name that takes these arguments. */
  public static Object call(Object target, String method, Object... arguments) {
    try {
      return MethodUtils.invokeMethod(target, method, arguments);
    } catch (InvocationTargetException e) {
      Interrupts.check(e.getTargetException());
      throw new LockstepException("Spark's %s() failed: %s".formatted(method, e.getCause()), e);
    } catch (ReflectiveOperationException e) {
      throw new LockstepException(
          "This Spark has no usable %s(). Lockstep runs on Spark 3.5 and 4.x.".formatted(method),
          e);
    }
  }
}
