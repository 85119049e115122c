package dev.lockstep.internal.gpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.expression.Expression;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.util.Resources;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The instances of this package's kernels that one task has used. Thread safe. */
final class Kernels {
  private static final String MATRIX =
      Resources.text(Kernels.class, "matrix.cuh") + Resources.text(Kernels.class, "matrix.cu");
  private static final String EXPRESSION =
      Resources.text(Kernels.class, "matrix.cuh") + Resources.text(Kernels.class, "expression.cu");

  /** Without fused multiply-adds, the four operations round as they do in Java. */
  private static final List<String> OPTIONS = List.of("--fmad=false");

  private final DeviceMath.Resources resources;

  /** By keys that are quicker to make and compare than the source, which is the device's key. */
  private final Map<Object, DeviceFunction> loaded = new ConcurrentHashMap<>();

  Kernels(DeviceMath.Resources resources) {
    this.resources = resources;
  }

  /** Returns the instance of a template for these types. */
  DeviceFunction get(String name, ElementType... types) {
    List<ElementType> arguments = List.of(types);
    return load(
        List.of(name, arguments),
        () ->
            new KernelSource(
                MATRIX,
                arguments.stream()
                    .map(Kernels::nameOf)
                    .collect(Collectors.joining(", ", name + "<", ">")),
                OPTIONS));
  }

  /** Returns the kernel of an expression. */
  DeviceFunction get(Assignment call) {
    Assignment.Signature signature = call.signature();
    return load(signature, () -> sourceOf(call.expression(), signature));
  }

  /** Loading waits for the device, so it must not happen under a lock of the map. */
  private DeviceFunction load(Object key, Supplier<KernelSource> source) {
    DeviceFunction kernel = loaded.get(key);
    if (kernel == null) {
      kernel = resources.kernel(source.get());
      loaded.put(key, kernel);
    }
    return kernel;
  }

  private static KernelSource sourceOf(Expression expression, Assignment.Signature signature) {
    StringBuilder parameters = new StringBuilder();
    StringBuilder macros = new StringBuilder();
    for (int i = 0; i < signature.operands().size(); i++) {
      ElementType type = signature.operands().get(i);
      parameters.append(", DENSE(p%s)".formatted(i));
      macros.append(
          type == null
              ? "#define x%1$s NUMBER(p%1$s)\n".formatted(i)
              : "#define x%1$s ELEMENT(%2$s, p%1$s)\n".formatted(i, nameOf(type)));
    }
    Expression.Terms terms = expression.terms();
    String code =
        "#define OPERANDS %s\n#define RESULT %s\n#define TERM %s\n%s"
            .formatted(
                parameters,
                expression.result().source(),
                terms == null ? "0" : terms.code().source(),
                macros);
    String types = signature.real() + ", " + nameOf(signature.target());
    return new KernelSource(
        code.replace("Math.", "math::") + EXPRESSION,
        terms == null
            ? "mapElements<%s>".formatted(types)
            : "reduceElements<%s, %s>".formatted(types, terms.reduction()),
        OPTIONS);
  }

  private static String nameOf(ElementType type) {
    return switch (type) {
      case FLOAT64 -> "double";
      case FLOAT32 -> "float";
      case INT64 -> "Long";
      case INT32 -> "int";
      default -> throw new IllegalArgumentException("No matrix has the type " + type + ".");
    };
  }
}
