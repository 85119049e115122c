package dev.lockstep.internal.spark.shim;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.tree.AbstractInsnNode;
import org.apache.xbean.asm9.tree.ClassNode;
import org.apache.xbean.asm9.tree.FieldInsnNode;
import org.apache.xbean.asm9.tree.InvokeDynamicInsnNode;
import org.apache.xbean.asm9.tree.MethodInsnNode;
import org.apache.xbean.asm9.tree.MethodNode;

/**
 * Checks Lockstep's jar against the Spark of a class loader. The jar is compiled against one Spark
 * and one Scala, and managed Sparks are forks. It reads the classes' bytes, since loading one needs
 * all that its other methods name. Not thread safe.
 */
public final class Linkage {
  private static final String SHIMS = "dev/lockstep/internal/spark/shim/";
  private static final String SPARKS =
      "(org/apache/|scala/|breeze/|com/|dev/ludovic/|org/netlib/).*";

  private final ClassLoader loader;
  private final List<ClassNode> ours = new ArrayList<>();
  private final Map<String, Optional<ClassNode>> classes = new HashMap<>();

  private record Reference(String owner, String name, String descriptor) {}

  /** The loader must have the jar too. */
  public Linkage(Path jar, ClassLoader loader) throws IOException {
    this.loader = loader;
    try (JarFile file = new JarFile(jar.toFile())) {
      for (JarEntry entry : Collections.list(file.entries())) {
        if (entry.getName().matches("dev/lockstep/(?!internal/picocli/).*\\.class")) {
          ours.add(parse(file.getInputStream(entry), 0));
        }
      }
    }
  }

  /** Returns the methods and fields that the jar uses, also by name, and that this Spark lacks. */
  public Set<String> missing() {
    Set<String> missing = new TreeSet<>();
    ours.stream()
        .flatMap(node -> node.methods.stream())
        .flatMap(method -> Stream.of(method.instructions.toArray()))
        .flatMap(Linkage::referencesOf)
        .distinct()
        .filter(used -> used.owner.matches(SPARKS) && !declares(used.owner, used))
        .forEach(used -> missing.add(used.owner.replace('/', '.') + "." + used.name));
    for (ClassNode node : ours) {
      if (node.name.startsWith(SHIMS)) {
        missing.addAll(missingByName(node));
      }
    }
    return missing;
  }

  /** Returns the jar's methods that override one of this Spark's, each as class and name. */
  public Set<String> overrides() {
    Set<String> found = new TreeSet<>();
    for (ClassNode node : ours) {
      for (MethodNode method : node.methods) {
        Reference own = new Reference(node.name, method.name, method.desc);
        if (!method.name.startsWith("<")
            && sparkParentsOf(node).anyMatch(parent -> declares(parent, own))) {
          found.add(node.name.replace('/', '.') + "." + method.name);
        }
      }
    }
    return found;
  }

  /**
   * Whatever a shim reaches by name is a constant of it: a {@link BooleanSupplier} that tells
   * whether this Spark has the member, and whose text names it.
   */
  private List<String> missingByName(ClassNode shim) {
    List<String> missing = new ArrayList<>();
    try {

      for (Field field :
          Class.forName(shim.name.replace('/', '.'), false, loader).getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())
            && BooleanSupplier.class.isAssignableFrom(field.getType())) {
          field.setAccessible(true);
          BooleanSupplier member = (BooleanSupplier) field.get(null);
          if (!member.getAsBoolean()) {
            missing.add(member.toString());
          }
        }
      }
    } catch (ReflectiveOperationException | LinkageError e) {
      missing.add("what %s needs (%s)".formatted(shim.name.substring(SHIMS.length()), e));
    }
    return missing;
  }

  private static Stream<Reference> referencesOf(AbstractInsnNode step) {
    if (step instanceof MethodInsnNode call) {
      return Stream.of(new Reference(call.owner, call.name, call.desc));
    } else if (step instanceof FieldInsnNode field) {
      return Stream.of(new Reference(field.owner, field.name, field.desc));
    } else if (step instanceof InvokeDynamicInsnNode lambda) {
      return Stream.of(lambda.bsmArgs)
          .filter(Handle.class::isInstance)
          .map(Handle.class::cast)
          .map(handle -> new Reference(handle.getOwner(), handle.getName(), handle.getDesc()));
    }
    return Stream.empty();
  }

  private boolean declares(String type, Reference wanted) {
    ClassNode node = classes.computeIfAbsent(type, this::read).orElse(null);
    return node != null
        && (Stream.concat(
                    node.methods.stream().map(method -> method.name + method.desc),
                    node.fields.stream().map(field -> field.name + field.desc))
                .anyMatch((wanted.name + wanted.descriptor)::equals)
            || (!wanted.name.equals("<init>")
                && parentsOf(node).anyMatch(parent -> declares(parent, wanted))));
  }

  /** Returns the nearest supertypes that are Spark's, through any that are ours. */
  private Stream<String> sparkParentsOf(ClassNode node) {
    return parentsOf(node)
        .flatMap(
            parent ->
                parent.matches(SPARKS)
                    ? Stream.of(parent)
                    : ours.stream()
                        .filter(own -> own.name.equals(parent))
                        .flatMap(this::sparkParentsOf));
  }

  private static Stream<String> parentsOf(ClassNode node) {
    return Stream.concat(Stream.ofNullable(node.superName), node.interfaces.stream());
  }

  private Optional<ClassNode> read(String type) {
    try (InputStream bytes = loader.getResourceAsStream(type + ".class")) {
      return bytes == null ? Optional.empty() : Optional.of(parse(bytes, ClassReader.SKIP_CODE));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Spark's ASM refuses the classes of a newer JDK by their version alone, so that is cleared. */
  private static ClassNode parse(InputStream file, int flags) throws IOException {
    byte[] bytes = file.readAllBytes();
    bytes[7] = (byte) Math.min(bytes[7], Opcodes.V17);
    ClassNode node = new ClassNode();
    new ClassReader(bytes).accept(node, flags);
    return node;
  }
}
