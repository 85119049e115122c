package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.tree.AbstractInsnNode;
import org.apache.xbean.asm9.tree.ClassNode;
import org.apache.xbean.asm9.tree.MethodInsnNode;
import org.apache.xbean.asm9.tree.MethodNode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The jar is compiled against one Spark and one Scala, and a path that no test takes must link too.
 */
class LinkageIT {
  @ParameterizedTest
  @ValueSource(strings = {"3.5", "4"})
  void everyMethodThatTheJarCallsExists(String spark) throws Exception {
    Path bundle = Submission.TARGET.resolve("lockstep.jar");
    List<URL> jars = new ArrayList<>(List.of(bundle.toUri().toURL()));
    try (Stream<Path> files = Files.list(Submission.spark(spark).resolve("jars"))) {
      for (Path jar : files.toList()) {
        jars.add(jar.toUri().toURL());
      }
    }
    Set<Call> calls = callsOf(bundle);
    assertThat(calls).anyMatch(call -> call.owner.startsWith("breeze/"));
    try (URLClassLoader loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      assertThat(calls).filteredOn(call -> !call.isDeclaredBy(call.owner, loader)).isEmpty();
    }
  }

  private record Call(String owner, String name, String descriptor) {
    /** By the classes' bytes, since loading one needs all that its other methods name. */
    boolean isDeclaredBy(String type, ClassLoader loader) {
      try (InputStream bytes = loader.getResourceAsStream(type + ".class")) {
        if (bytes == null) {
          return false;
        }
        ClassNode node = new ClassNode();
        new ClassReader(bytes).accept(node, ClassReader.SKIP_CODE);
        return node.methods.stream()
                .anyMatch(method -> method.name.equals(name) && method.desc.equals(descriptor))
            || (!name.equals("<init>")
                && Stream.concat(Stream.ofNullable(node.superName), node.interfaces.stream())
                    .anyMatch(parent -> isDeclaredBy(parent, loader)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Set<Call> callsOf(Path bundle) throws IOException {
    Set<Call> calls = new HashSet<>();
    try (JarFile jar = new JarFile(bundle.toFile())) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().matches("dev/lockstep/.*\\.class")) {
          ClassNode node = new ClassNode();
          new ClassReader(jar.getInputStream(entry)).accept(node, 0);
          for (MethodNode method : node.methods) {
            for (AbstractInsnNode step : method.instructions) {
              if (step instanceof MethodInsnNode call
                  && !call.owner.matches("(java/|\\[|org/bytedeco/|.*/picocli/).*")) {
                calls.add(new Call(call.owner, call.name, call.desc));
              }
            }
          }
        }
      }
    }
    return calls;
  }
}
