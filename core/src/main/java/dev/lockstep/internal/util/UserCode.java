package dev.lockstep.internal.util;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The test that tells the user's classes from those of Lockstep, Spark, Scala and the JDK. */
public final class UserCode {
  private static final Pattern LIBRARY =
      Pattern.compile(
          "(java|javax|jdk|sun|scala|org\\.apache\\.spark(?!\\.examples))\\..*"
              + "|dev\\.lockstep\\.(\\p{Upper}|(internal|barrier|ml|plugin|connect)\\.).*");

  private UserCode() {}

  public static boolean isLibrary(String className) {
    return LIBRARY.matcher(className).matches();
  }

  /** Returns the user's line nearest to where it was thrown, or else the line that threw it. */
  public static Optional<StackTraceElement> lineOf(Throwable thrown) {
    List<StackTraceElement> stack = List.of(thrown.getStackTrace());
    return stack.stream()
        .filter(frame -> !isLibrary(frame.getClassName()))
        .findFirst()
        .or(() -> stack.stream().findFirst());
  }
}
