package dev.lockstep.compatibility;

import static org.apache.xbean.asm9.Opcodes.ACC_ABSTRACT;
import static org.apache.xbean.asm9.Opcodes.ACC_ENUM;
import static org.apache.xbean.asm9.Opcodes.ACC_FINAL;
import static org.apache.xbean.asm9.Opcodes.ACC_INTERFACE;
import static org.apache.xbean.asm9.Opcodes.ACC_PRIVATE;
import static org.apache.xbean.asm9.Opcodes.ACC_PROTECTED;
import static org.apache.xbean.asm9.Opcodes.ACC_PUBLIC;
import static org.apache.xbean.asm9.Opcodes.ACC_STATIC;
import static org.apache.xbean.asm9.Opcodes.V17;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.tree.ClassNode;
import org.apache.xbean.asm9.tree.FieldNode;
import org.apache.xbean.asm9.tree.MethodNode;

/**
 * A jar's public API as a signature file. Each line is one fact that a compiled program may rely
 * on, in the form {@code class verb rest}.
 *
 * <p>japicmp and Revapi need each release's jar, and sigtest cannot read classes that have type
 * annotations such as {@code @Nullable}.
 */
final class JavaApi {
  private static final String ABSTRACT = " requires ";
  private static final int MAJOR_VERSION = 7;

  private final Map<String, ClassNode> classes = new TreeMap<>();

  JavaApi(List<ClassNode> classes) {
    classes.forEach(type -> this.classes.put(type.name, type));
  }

  static List<ClassNode> classesOf(Path file) throws IOException {
    List<ClassNode> classes = new ArrayList<>();
    try (JarFile jar = new JarFile(file.toFile())) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().matches("dev/lockstep/.*\\.class")) {
          classes.add(read(jar.getInputStream(entry)));
        }
      }
    }
    return classes;
  }

  /** Returns the lines to record. They leave out the members that Spark and the JDK declare. */
  SortedSet<String> signatures() {
    return signatures(type -> classes.containsKey(type.name));
  }

  /** Returns what would break a program that was compiled against these signatures. */
  List<String> breaks(List<String> recorded) {
    Set<String> current = signatures(type -> true);
    Stream<String> lost =
        recorded.stream().filter(line -> !line.contains(ABSTRACT) && !current.contains(line));
    Stream<String> added =
        current.stream()
            .filter(line -> line.contains(ABSTRACT) && !recorded.contains(line))
            .filter(line -> recorded.contains(line.split(" ")[0] + " is extensible"));
    return Stream.concat(
            lost.map("No longer true: "::concat), added.map("New abstract method: "::concat))
        .toList();
  }

  private SortedSet<String> signatures(Predicate<ClassNode> withMembers) {
    SortedSet<String> lines = new TreeSet<>();
    for (ClassNode type : classes.values()) {
      if (isPublic(type)) {
        facts(type, withMembers).forEach(fact -> lines.add(type.name + " " + fact));
      }
    }
    return lines;
  }

  private List<String> facts(ClassNode type, Predicate<ClassNode> withMembers) {
    List<String> facts = new ArrayList<>();
    boolean extensible = isExtensible(type);
    facts.add(has(type.access, ACC_INTERFACE) ? "is interface" : "is class");
    if (extensible) {
      facts.add("is extensible");
    }
    if (!has(type.access, ACC_ABSTRACT)) {
      facts.add("is concrete");
    }
    Map<String, MethodNode> nearest = new HashMap<>();
    for (ClassNode owner : withSupertypes(type).toList()) {
      if (withMembers.test(owner)) {
        parents(owner)
            .filter(name -> !classes.containsKey(name) || isPublic(classes.get(name)))
            .forEach(name -> facts.add("extends " + name));
        owner.fields.forEach(field -> facts.addAll(facts(field)));
      }
      for (MethodNode method : owner.methods) {
        boolean inherited =
            !method.name.equals("<init>")
                && !(has(owner.access, ACC_INTERFACE) && has(method.access, ACC_STATIC));
        if ((owner == type || inherited)
            && nearest.putIfAbsent(method.name + method.desc, method) == null) {
          if (withMembers.test(owner)) {
            facts.addAll(facts(method, extensible));
          }
          if (extensible && has(type.access & method.access, ACC_ABSTRACT)) {
            facts.add("requires " + method.name + method.desc);
          }
        }
      }
    }
    return facts;
  }

  private static List<String> facts(FieldNode field) {
    String value = field.value == null ? "" : " = " + field.value;
    return access(field.access, field.name + ":" + field.desc + value);
  }

  private static List<String> facts(MethodNode method, boolean extensible) {
    List<String> facts = access(method.access, method.name + method.desc);
    if (extensible && !facts.isEmpty() && has(method.access, ACC_FINAL)) {
      // This differs from the line of a method that could be overridden.
      return facts.stream().map(fact -> fact + " final").toList();
    }
    return facts;
  }

  private static List<String> access(int access, String member) {
    String rest = (has(access, ACC_STATIC) ? "static " : "") + member;
    if (has(access, ACC_PUBLIC)) {
      return List.of("has " + rest);
    }
    return has(access, ACC_PROTECTED) ? List.of("has protected " + rest) : List.of();
  }

  private static boolean isPublic(ClassNode type) {
    return has(type.access, ACC_PUBLIC) && !type.name.contains("/internal/");
  }

  private static boolean isExtensible(ClassNode type) {
    return !has(type.access, ACC_FINAL | ACC_ENUM)
        && type.permittedSubclasses == null
        && (has(type.access, ACC_INTERFACE)
            || type.methods.stream()
                .anyMatch(
                    method -> method.name.equals("<init>") && !has(method.access, ACC_PRIVATE)));
  }

  private Stream<ClassNode> withSupertypes(ClassNode type) {
    return Stream.concat(
        Stream.of(type),
        parents(type).map(this::find).filter(Objects::nonNull).flatMap(this::withSupertypes));
  }

  private static Stream<String> parents(ClassNode type) {
    return Stream.concat(Stream.ofNullable(type.superName), type.interfaces.stream());
  }

  /** Returns null for an interface that only a newer Spark has. */
  private ClassNode find(String name) {
    if (classes.containsKey(name)) {
      return classes.get(name);
    }
    InputStream bytes = JavaApi.class.getResourceAsStream("/" + name + ".class");
    return bytes == null ? null : read(bytes);
  }

  private static ClassNode read(InputStream bytes) {
    try (bytes) {
      byte[] content = bytes.readAllBytes();
      content[MAJOR_VERSION] =
          V17; // Spark's ASM refuses the classes of a JDK that is newer than it.
      ClassNode type = new ClassNode();
      new ClassReader(content).accept(type, ClassReader.SKIP_CODE);
      return type;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean has(int access, int anyOf) {
    return (access & anyOf) != 0;
  }
}
