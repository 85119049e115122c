package dev.lockstep.internal.spark.shim.mllib;

import dev.lockstep.internal.spark.shim.mllib.scoring.CellFunction;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.invoke.SerializedLambda;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Identifies the functions that MLlib's transformers and our models put into a query. Executors
 * know such a function only by its serialised bytes, and it reads nothing else, so equal bytes give
 * equal results. A user's function may read a file, a clock or a static field, and so has no
 * identity.
 */
final class MllibFunctions {
  private static final String MLLIB = "org.apache.spark.ml.";

  private static final Pattern LIBRARIES =
      Pattern.compile(
          "(java|sun|scala|org\\.apache\\.spark(?!\\.examples)|dev\\.lockstep\\.(ml|internal))\\..*");

  private MllibFunctions() {}

  /**
   * Returns nothing unless the function is MLlib's or our models', and captures no object of the
   * user's.
   */
  static Optional<String> digest(Object function) {
    if (!(function instanceof CellFunction || function.getClass().getName().startsWith(MLLIB))) {
      return Optional.empty();
    }
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      try (ObjectOutputStream out =
          new LibraryObjects(new DigestOutputStream(OutputStream.nullOutputStream(), digest))) {
        out.writeObject(function);
      }
      return Optional.of(HexFormat.of().formatHex(digest.digest()));
    } catch (IOException capturesOtherObjects) {
      return Optional.empty();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256.", e);
    }
  }

  /** A stream that refuses the user's objects and lambdas. */
  private static final class LibraryObjects extends ObjectOutputStream {
    LibraryObjects(OutputStream out) throws IOException {
      super(out);
      enableReplaceObject(true);
    }

    @Override
    protected Object replaceObject(Object object) throws IOException {
      String owner =
          object instanceof SerializedLambda lambda
              ? lambda.getCapturingClass().replace('/', '.')
              : object.getClass().getName();
      if (!object.getClass().isArray() && !LIBRARIES.matcher(owner).matches()) {
        throw new NotSerializableException(owner);
      }
      return object;
    }
  }
}
