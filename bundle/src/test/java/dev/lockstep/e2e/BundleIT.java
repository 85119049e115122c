package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;

class BundleIT {
  @Test
  void theJarHasLockstepAndItsGlueAndNothingOfSparks() throws IOException {
    try (JarFile jar = new JarFile(Submission.TARGET.resolve("lockstep.jar").toFile())) {
      List<String> files =
          jar.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName).toList();
      assertThat(files)
          .allMatch(name -> name.matches("(dev/lockstep|org/bytedeco|com/sun/jna|META-INF)/.*"))
          .contains(
              "org/bytedeco/cuda/linux-x86_64/libjninccl.so",
              "org/bytedeco/cuda/linux-x86_64/libjnicudart.so",
              "com/sun/jna/linux-x86-64/libjnidispatch.so",
              "META-INF/LICENSE",
              "META-INF/NOTICE");
    }
  }
}
