package dev.lockstep.internal.spark.shim.mllib.models;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;

/**
 * Private fields of a Scala class that a shim overwrites. They count as missing if the class has
 * any field or public method that the shim does not know, since that might depend on their old
 * values.
 */
final class SparkFields implements BooleanSupplier {
  /** Scala's flags for the lazy values that have been computed. */
  private static final String LAZY_FLAGS = "bitmap$";

  private final Class<?> owner;
  private final Map<String, Field> written = new HashMap<>();
  private final boolean exists;

  /** Takes the names of the fields to write, and of the other members, with spaces between them. */
  SparkFields(Class<?> owner, String toWrite, String others) {
    this.owner = owner;
    List<String> wanted = List.of(toWrite.split(" "));
    List<Field> fields =
        FieldUtils.getAllFieldsList(owner).stream()
            .filter(field -> !Modifier.isStatic(field.getModifiers()))
            .filter(field -> !field.getName().startsWith(LAZY_FLAGS))
            .toList();
    for (Field field : fields) {
      if (wanted.contains(field.getName()) && field.trySetAccessible()) {
        written.put(field.getName(), field);
      }
    }
    Stream<String> methods =
        Stream.of(owner.getMethods())
            .filter(method -> method.getDeclaringClass() != Object.class)
            .filter(method -> !Modifier.isStatic(method.getModifiers()))
            .map(Method::getName);
    List<String> known = List.of((toWrite + " " + others).split(" "));
    this.exists =
        written.size() == wanted.size()
            && Stream.concat(fields.stream().map(Field::getName), methods)
                .allMatch(known::contains);
  }

  /** Returns whether this Spark has it. */
  @Override
  public boolean getAsBoolean() {
    return exists;
  }

  /** Takes the new values by the fields' names. */
  void set(Object target, Map<String, Object> values) {
    try {
      for (Map.Entry<String, Field> field : written.entrySet()) {
        field.getValue().set(target, requireNonNull(values.get(field.getKey())));
      }
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("The fields were made accessible.", e);
    }
  }

  @Override
  public String toString() {
    return "the known fields of " + owner.getName();
  }
}
