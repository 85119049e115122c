package dev.lockstep.internal.rocm;

import com.sun.jna.Library;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import dev.lockstep.internal.gpu.host.NcclEnvironment;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.OptionalLibraries;
import dev.lockstep.internal.rocm.jna.Hip;
import dev.lockstep.internal.rocm.jna.HipBlas;
import dev.lockstep.internal.rocm.jna.HipRtc;
import dev.lockstep.internal.rocm.jna.JnaHip;
import dev.lockstep.internal.rocm.jna.JnaHipBlas;
import dev.lockstep.internal.rocm.jna.JnaHipRtc;
import dev.lockstep.internal.rocm.jna.JnaRccl;
import dev.lockstep.internal.rocm.jna.NativeCalls;
import dev.lockstep.internal.rocm.jna.Rccl;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads AMD's libraries. Spark's driver, which may have none, must not call it. */
final class RocmLoader implements OptionalLibraries {
  private static final Logger LOG = LoggerFactory.getLogger(RocmLoader.class);

  private final RocmSearch search;
  private @Nullable KernelCompiler compiler;
  private @Nullable HipBlas blas;

  RocmLoader(RocmSearch search) {
    this.search = search;
  }

  GpuLibraries load(DeviceRequest request) {
    Found runtime = search.findRuntime();
    search.checkSignalsAreChained();
    NcclEnvironment environment = NcclEnvironment.ofProcess(RcclBackend.NAME);
    String hostId = environment.prepare(request);
    JnaHip hip = new JnaHip(open(runtime, Hip.class));
    checkDevices(hip, environment.variables());
    return new GpuLibraries(
        new Amd(hip, request.host()),
        hip,
        new JnaRccl(open(search.findRccl(), Rccl.class)),
        this,
        hostId,
        environment.variables());
  }

  @Override
  public synchronized KernelCompiler compiler() {
    if (compiler == null) {
      compiler = new JnaHipRtc(open(search.findCompiler(), HipRtc.class));
    }
    return compiler;
  }

  @Override
  public synchronized Function<GpuLibraries, BlasApi> blas() {
    HipBlas library = blas != null ? blas : open(search.findBlas(), HipBlas.class);
    blas = library;
    return libraries -> new JnaHipBlas(library);
  }

  @Override
  public ProfilerRanges ranges() {
    return ProfilerRanges.NONE;
  }

  private static void checkDevices(JnaHip hip, Map<String, String> environment) {
    if (hip.cuDeviceGetCount(new long[1]) == Hip.hipErrorNoDevice) {
      String settings = Amd.visible(environment).settings();
      throw new BackendException(
          "HIP finds no AMD GPU%s. Check that rocminfo lists one, and that this user may open /dev/kfd and /dev/dri. Or set %s=cpu."
              .formatted(settings.isEmpty() ? "" : " with " + settings, Setting.BACKEND));
    }
  }

  private static <T extends Library> T open(Found library, Class<T> functions) {
    try {
      T opened = NativeCalls.load(library.file(), functions);
      LOG.info("Loaded {}, found through {}", library.file(), library.source());
      return opened;
    } catch (LinkageError e) {
      // JNA's further lines repeat the reason, and list the class path.
      String reason = e.toString().lines().limit(2).collect(Collectors.joining(" "));

      throw new BackendException(
          "cannot load %s: %s. Lockstep needs x86-64 Linux and ROCm 7; other libraries can be named in %s."
              .formatted(library.file(), reason, Setting.LIBRARY_PATH),
          e);
    }
  }
}
