package dev.lockstep.internal.spark.shim;

import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import scala.collection.JavaConverters;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.List$;
import scala.reflect.ClassTag;

/**
 * Conversions between Java and Scala that link on both Scala 2.12 and 2.13. Their {@code Seq} is
 * not the same class, so a method with one in its signature needs a {@link SparkMethod}.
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

  public static <T> CompletableFuture<T> toJava(scala.concurrent.Future<T> future) {
    CompletableFuture<T> result = new CompletableFuture<>();
    future.onComplete(
        outcome ->
            outcome.isSuccess()
                ? result.complete(outcome.get())
                : result.completeExceptionally(outcome.failed().get()),
        org.apache.spark.util.ThreadUtils.sameThread());
    return result;
  }
}
