package dev.lockstep.compatibility;

import static org.apache.xbean.asm9.Opcodes.ACC_ABSTRACT;
import static org.apache.xbean.asm9.Opcodes.ACC_FINAL;
import static org.apache.xbean.asm9.Opcodes.ACC_INTERFACE;
import static org.apache.xbean.asm9.Opcodes.ACC_PUBLIC;
import static org.apache.xbean.asm9.Opcodes.ACC_STATIC;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.xbean.asm9.tree.ClassNode;
import org.apache.xbean.asm9.tree.MethodNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The jar against the signatures of each release. */
class JavaApiIT {
  static List<Path> releases() throws IOException {
    return Releases.find("java.txt");
  }

  @ParameterizedTest
  @MethodSource("releases")
  void programsCompiledAgainstAReleaseStillLink(Path signatures) throws IOException {
    assertThat(new JavaApi(JavaApi.classesOf(Releases.JAR)).breaks(Files.readAllLines(signatures)))
        .as("Breaks of %s. Restore what is lost, and give a new method a default body", signatures)
        .isEmpty();
  }

  private record Change(String type, String report, Consumer<ClassNode> edit) {}

  static Stream<Change> breakingChanges() {
    return Stream.of(
        new Change("Communicator", "has rank()I", type -> type.methods.remove(of(type, "rank"))),
        new Change("Communicator", "has rank()I", type -> of(type, "rank").desc = "()J"),
        new Change("Shard", "is interface", type -> type.access &= ~ACC_INTERFACE),
        new Change("Shard", "is extensible", type -> type.permittedSubclasses = List.of("Only")),
        new Change("ReduceOp", "has static SUM", type -> type.fields.clear()),
        new Change("Combiner", "extends java/io/Serializable", type -> type.interfaces.clear()),
        new Change("Work", "requires run()V", type -> type.interfaces.add("java/lang/Runnable")),
        new Change("barrier/RowKey", "requires added", type -> add(type, ACC_ABSTRACT)),
        new Change("barrier/ScalaLockstepJob", "requires added", type -> add(type, ACC_ABSTRACT)),
        new Change("barrier/Lockstep", "static on", type -> of(type, "on").access &= ~ACC_STATIC),
        new Change("barrier/Lockstep", "is class", type -> type.access &= ~ACC_PUBLIC),
        new Change("ml/PCA", "is extensible", type -> type.access |= ACC_FINAL),
        new Change("ml/PCA", "is concrete", type -> type.access |= ACC_ABSTRACT),
        new Change("ml/PCA", "has <init>()V", type -> of(type, "<init>").access &= ~ACC_PUBLIC),
        new Change("ml/PCA", "has getRanks", type -> of(type, "getRanks").access |= ACC_FINAL),
        new Change("ml/PCA", "has setK(I)Ldev", type -> type.methods.remove(of(type, "setK"))));
  }

  @ParameterizedTest
  @MethodSource("breakingChanges")
  void theCheckReportsABreak(Change change) throws IOException {
    assertThat(breaksAfter(change.type, change.edit))
        .anySatisfy(line -> assertThat(line).contains(change.type, change.report));
  }

  @Test
  void theCheckAllowsADefaultMethodAndAnyChangeOfAnInternalClass() throws IOException {
    assertThat(breaksAfter("barrier/RowKey", type -> add(type, 0))).isEmpty();
    assertThat(breaksAfter("internal/config/Options", type -> type.methods.clear())).isEmpty();
  }

  private static List<String> breaksAfter(String name, Consumer<ClassNode> edit)
      throws IOException {
    List<ClassNode> classes = JavaApi.classesOf(Releases.JAR);
    List<String> before = List.copyOf(new JavaApi(classes).signatures());
    edit.accept(
        classes.stream()
            .filter(type -> type.name.equals("dev/lockstep/" + name))
            .findFirst()
            .orElseThrow());
    return new JavaApi(classes).breaks(before);
  }

  private static MethodNode of(ClassNode type, String name) {
    return type.methods.stream().filter(method -> method.name.equals(name)).findFirst().get();
  }

  private static void add(ClassNode type, int access) {
    type.methods.add(new MethodNode(ACC_PUBLIC | access, "added", "()V", null, null));
  }
}
