package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.ops.Loss;
import java.io.IOException;
import java.io.StringReader;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.math3.special.Erf;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.ClassBodyEvaluator;

/** The code of a {@link Loss} as a JVM class. Janino, which Spark ships, writes the subclasses. */
public abstract class CompiledLoss {
  /** A class stays for later fits, which then find it optimised by the JIT. */
  private static final Map<Loss, CompiledLoss> COMPILED = new ConcurrentHashMap<>();

  /** Sets the row's slopes, and returns its loss. */
  public abstract double apply(ChunkRow row);

  /** It has CUDA's name, for the losses. */
  public static double erf(double x) {
    return Erf.erf(x);
  }

  /** It has CUDA's name, for the losses. */
  public static double erfinv(double x) {
    return Erf.erfInv(x);
  }

  static CompiledLoss of(Loss loss) {
    return COMPILED.computeIfAbsent(loss, CompiledLoss::compile);
  }

  private static CompiledLoss compile(Loss loss) {
    ClassBodyEvaluator compiler = new ClassBodyEvaluator();
    compiler.setParentClassLoader(CompiledLoss.class.getClassLoader());
    compiler.setDefaultImports("static java.lang.Math.*");
    compiler.setExtendedClass(CompiledLoss.class);
    String method =
        "public double apply(%s row) { %s }".formatted(ChunkRow.class.getName(), loss.code());
    try {
      return (CompiledLoss) compiler.createInstance(new StringReader(method));
    } catch (CompileException | IOException e) {
      throw new IllegalArgumentException(
          "This loss does not compile: %s%n%s".formatted(e.getMessage(), loss.code()), e);
    }
  }
}
