package dev.lockstep.internal.cuda;

import dev.lockstep.internal.cuda.javacpp.Presets;
import dev.lockstep.internal.spi.BackendException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.module.ModuleDescriptor;
import java.net.URL;
import java.util.Optional;
import java.util.Properties;

/** Checks that this jar suits the host's CUDA and the class path's JavaCPP. It loads neither. */
final class CompatibilityCheck {
  /** The CUDA version of the other jar. */
  static final int OTHER_CUDA = Presets.CUDA == 13 ? 12 : 13;

  /** The oldest JavaCPP that Lockstep has run on. */
  private static final String OLDEST_JAVACPP = "1.5.12";

  private CompatibilityCheck() {}

  /** Returns a sentence that names the other jar. */
  static String otherJarAdvice() {
    String artifact = OTHER_CUDA == 13 ? "lockstep" : "lockstep-cuda12";
    return "Use the build for CUDA %d: %s.jar, the package dev.lockstep:%s, or in Python configure(builder, cuda=%d)."
        .formatted(OTHER_CUDA, artifact, artifact, OTHER_CUDA);
  }

  /**
   * Refuses an old GPU driver, since a call that it lacks would crash the JVM. {@code version} is
   * CUDA's own code, such as 12040 for 12.4.
   */
  static void checkDriver(int version) {
    if (version < Presets.OLDEST_DRIVER) {
      throw new BackendException(
          "this host's NVIDIA driver is for CUDA %s, and this jar needs %s. %s"
              .formatted(
                  cudaName(version),
                  cudaName(Presets.OLDEST_DRIVER),
                  OTHER_CUDA == 12 && version >= 12_000
                      ? otherJarAdvice()
                      : "Install a newer driver."));
    }
  }

  /**
   * CUDA 13's driver still runs a V100, but its libraries and its compiler have no code for one.
   */
  static void checkGpu(int capability) {
    if (capability < Presets.OLDEST_GPU) {
      throw new BackendException(
          "its GPU has the compute capability %s, and CUDA %d needs %s. %s"
              .formatted(
                  capability / 10.0,
                  Presets.CUDA,
                  Presets.OLDEST_GPU / 10.0,
                  OTHER_CUDA == 12 ? otherJarAdvice() : "Use a newer GPU."));
    }
  }

  /**
   * Refuses an unsuitable JavaCPP. JNI glue cannot be relocated, so whichever copy comes first on
   * the class path is used.
   */
  static void checkJavaCpp(ClassLoader loader) {
    Artifact.of(loader, "cuda")
        .filter(found -> !found.version.equals(Presets.VERSION))
        .ifPresent(
            found -> {
              throw found.mismatch("JavaCPP's CUDA presets", Presets.VERSION);
            });
    Artifact.of(loader, "javacpp")
        .filter(
            found ->
                ModuleDescriptor.Version.parse(found.version)
                        .compareTo(ModuleDescriptor.Version.parse(OLDEST_JAVACPP))
                    < 0)
        .ifPresent(
            found -> {
              throw found.mismatch("JavaCPP", OLDEST_JAVACPP + " or later");
            });
  }

  private static String cudaName(int version) {
    return version / 1000 + "." + version % 1000 / 10;
  }

  private record Artifact(String version, URL location) {
    /** Finds nothing in a jar that was shaded without Maven's files. */
    static Optional<Artifact> of(ClassLoader loader, String artifact) {
      URL location =
          loader.getResource("META-INF/maven/org.bytedeco/" + artifact + "/pom.properties");
      if (location == null) {
        return Optional.empty();
      }
      try (InputStream in = location.openStream()) {
        Properties properties = new Properties();
        properties.load(in);
        return Optional.ofNullable(properties.getProperty("version"))
            .map(version -> new Artifact(version, location));
      } catch (IOException e) {
        throw new BackendException("cannot read %s: %s".formatted(location, e), e);
      }
    }

    BackendException mismatch(String what, String needed) {
      return new BackendException(
          "the class path has %s %s before Lockstep's own, in %s, and Lockstep needs %s. Use that version, or put Lockstep's jar first with spark.executor.extraClassPath."
              .formatted(what, version, location.getPath().replaceFirst("!.*", ""), needed));
    }
  }
}
