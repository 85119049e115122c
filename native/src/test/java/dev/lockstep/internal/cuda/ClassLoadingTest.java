package dev.lockstep.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.rocm.RcclBackend;
import dev.lockstep.internal.spi.Backend;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests that Spark's driver, which may have no CUDA, stays clear of JavaCPP and JNA. */
class ClassLoadingTest {
  @Test
  void theCallsOfSparksDriverLoadNoClassOfTheBinding() throws Exception {
    List<String> requested = new ArrayList<>();
    URL module = NcclBackend.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {module}, getClass().getClassLoader()) {
          /** Loads this module's classes anew, since other tests have initialised them. */
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            requested.add(name);
            if (!name.matches("dev\\.lockstep\\.internal\\.(cuda|rocm|gpu)\\..*")) {
              return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
          }
        }) {
      Backend backend =
          (Backend) loader.loadClass(NcclBackend.class.getName()).getConstructor().newInstance();
      assertThat(backend.settings()).isNotEmpty();
      backend.check(Options.DEFAULTS);
      assertThat(backend.localGpus(Options.DEFAULTS)).isNotNegative();
      // localGpus searches for the libraries only on a host with a GPU.
      Method search =
          loader.loadClass(CudaLoader.class.getName()).getDeclaredMethod("search", Options.class);
      search.setAccessible(true);
      search.invoke(null, Options.DEFAULTS);
      Backend amd =
          (Backend) loader.loadClass(RcclBackend.class.getName()).getConstructor().newInstance();
      assertThat(amd.localGpus(Options.DEFAULTS)).isNotNegative();
    }

    assertThat(requested)
        .contains(LibrarySearch.class.getName())
        .noneMatch(name -> name.matches("org.bytedeco.*|.*[.](javacpp|jna)[.].*"));
  }
}
