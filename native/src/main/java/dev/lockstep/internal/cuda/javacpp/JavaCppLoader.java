package dev.lockstep.internal.cuda.javacpp;

import java.net.MalformedURLException;
import java.net.URL;
import java.nio.file.Path;
import org.bytedeco.cuda.global.cublas;
import org.bytedeco.javacpp.Loader;

/** Loads shared libraries through JavaCPP. */
public final class JavaCppLoader {
  private JavaCppLoader() {}

  /**
   * Loads a file under JavaCPP's name for it, so that JavaCPP does not also load the system's copy.
   */
  public static void load(Path file) throws MalformedURLException {
    String name = file.getFileName().toString().replaceFirst("^lib(.*)\\.so", "$1@");
    Loader.loadLibrary(JavaCppLoader.class, new URL[] {file.toUri().toURL()}, name);
  }

  /** Loads the JNI glue for cuBLAS, which must itself be loaded first. */
  public static void loadCublasGlue() {
    Loader.load(cublas.class);
  }
}
