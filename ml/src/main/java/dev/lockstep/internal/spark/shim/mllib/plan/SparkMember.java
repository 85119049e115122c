package dev.lockstep.internal.spark.shim.mllib.plan;

import dev.lockstep.LockstepException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.ConstructorUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.jspecify.annotations.Nullable;

/**
 * A method or constructor that is called by name, since its signature has a {@code Seq} or differs
 * between Spark's versions. Keep it in a constant, where {@code doctor} finds it.
 */
public final class SparkMember implements BooleanSupplier {
  private final String description;
  private final @Nullable Executable member;

  private SparkMember(String description, @Nullable Executable member) {
    this.description = description;
    this.member = member;
  }

  /** Finds it by the types of the arguments that it will get. */
  static SparkMember constructor(Class<?> owner, Class<?>... arguments) {
    return new SparkMember(
        "the constructor of " + owner.getName(),
        ConstructorUtils.getMatchingAccessibleConstructor(owner, arguments));
  }

  /** Finds it by the types of the arguments that it will get. */
  static SparkMember method(Class<?> owner, String name, Class<?>... arguments) {
    return new SparkMember(
        owner.getName() + "." + name + "()",
        MethodUtils.getMatchingAccessibleMethod(owner, name, arguments));
  }

  /** Finds a method by the number of its parameters, in the first of these classes that has it. */
  public static SparkMember named(String name, int parameters, String... owners) {
    return new SparkMember(
        owners[0] + "." + name + "()",
        Stream.of(owners)
            .flatMap(SparkMember::methodsOf)
            .filter(found -> found.getName().equals(name))
            .filter(found -> found.getParameterCount() == parameters)
            .findFirst()
            .orElse(null));
  }

  SparkMember orElse(SparkMember other) {
    return member != null ? this : other;
  }

  /** Returns whether this Spark has it. */
  @Override
  public boolean getAsBoolean() {
    return member != null;
  }

  public boolean takes(Class<?> parameter) {
    return member != null && List.of(member.getParameterTypes()).contains(parameter);
  }

  /**
   * Calls it, and throws what it throws. Unless it is static or a constructor, the first argument
   * is the receiver.
   */
  public Object call(Object... arguments) {
    try {
      if (member instanceof Constructor<?> constructor) {
        return constructor.newInstance(arguments);
      }
      if (member instanceof Method method) {
        int first = arguments.length - method.getParameterCount();
        return method.invoke(arguments[0], Arrays.copyOfRange(arguments, first, arguments.length));
      }
      throw new NoSuchMethodException(description);
    } catch (InvocationTargetException e) {
      return ExceptionUtils.rethrow(e.getTargetException());
    } catch (ReflectiveOperationException e) {
      throw new LockstepException(
          "This Spark has no usable %s. Lockstep runs on Spark 3.5 and 4.x.".formatted(this), e);
    }
  }

  @Override
  public String toString() {
    return description;
  }

  private static Stream<Method> methodsOf(String owner) {
    try {
      return Stream.of(
          Class.forName(owner, false, SparkMember.class.getClassLoader()).getMethods());
    } catch (ClassNotFoundException ofAnotherSpark) {
      return Stream.empty();
    }
  }
}
