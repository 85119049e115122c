package dev.lockstep.internal.gpu.runtime;

import dev.lockstep.CtaPolicy;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.gpu.api.NcclConfig;
import dev.lockstep.internal.gpu.host.VisibleDevices;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A vendor's GPU driver and NCCL, loaded and of acceptable versions. It turns their result codes
 * into exceptions, finds GPUs, and checks options against the loaded NCCL.
 */
public final class GpuLibraries {
  /** The first NCCL version with symmetric windows. */
  public static final int WINDOWS_SINCE = 22703;

  /** Older releases have faults in non-blocking mode, and cannot take memory from a pool. */
  private static final int OLDEST_NCCL = 22602;

  private static final int ZERO_POLICY_SINCE = 22800;
  private static final int ALL_TO_ALL_SINCE = 22803;
  private static final int HOST_MEMORY_FALLBACK_SINCE = 22605;

  /** The first GPU driver that reports a kernel's parameters. */
  private static final int PARAMETERS_SINCE = 12_040;

  /** Ranks that differ in one of these choose different algorithms, and hang or mix up data. */
  private static final List<String> SHARED_VARIABLES =
      List.of(
          "NCCL_ALGO",
          "NCCL_PROTO",
          "NCCL_BUFFSIZE",
          "NCCL_NTHREADS",
          "NCCL_MIN_NCHANNELS",
          "NCCL_MAX_NCHANNELS",
          "NCCL_P2P_NET_CHUNKSIZE",
          "NCCL_RUNTIME_CONNECT");

  private final Vendor vendor;
  private final CudaApi cuda;
  private final OptionalLibraries optional;
  private final KernelCompiler compiler;
  private final Map<String, String> environment;
  private final NcclApi nccl;
  private final String hostId;
  private final VisibleDevices visibleDevices;
  private final int driverVersion;
  private final int ncclVersion;

  public GpuLibraries(
      Vendor vendor,
      CudaApi cuda,
      NcclApi nccl,
      OptionalLibraries optional,
      String hostId,
      Map<String, String> environment) {

    this.vendor = vendor;
    this.optional = optional;
    this.compiler = new CompiledKernels(optional);
    this.environment = environment;
    this.cuda = cuda;
    this.nccl = nccl;
    this.hostId = hostId;
    this.visibleDevices = vendor.visibleDevices(environment);
    if (environment.containsKey("NCCL_COMM_ID")) {
      throw new BackendException(
          "NCCL_COMM_ID is set, under which NCCL can make only one communicator. Unset it.");
    }
    long[] version = new long[1];
    checkCuda(cuda.cuDriverGetVersion(version), "cuDriverGetVersion");
    this.driverVersion = (int) version[0];
    vendor.checkDriver(driverVersion);
    checkCuda(cuda.cuInit(), "cuInit");
    checkNccl(nccl.ncclGetVersion(version), "ncclGetVersion");
    this.ncclVersion = (int) version[0];
    if (ncclVersion < OLDEST_NCCL) {
      throw new BackendException(
          "this host has %s, and Lockstep needs %s or later. Install a newer one, and name its folder in %s."
              .formatted(ncclName(ncclVersion), ncclName(OLDEST_NCCL), Setting.LIBRARY_PATH));
    }
    if (ncclVersion < HOST_MEMORY_FALLBACK_SINCE
        && !environment.containsKey("NCCL_CUMEM_HOST_ENABLE")) {
      boolean unused =
          Warnings.once(
              ncclName(ncclVersion)
                  + " can fail to allocate host memory in a container. Set"
                  + " spark.executorEnv.NCCL_CUMEM_HOST_ENABLE=0, or install 2.26.5 or later.");
    }
  }

  public CudaApi cuda() {
    return cuda;
  }

  public NcclApi nccl() {
    return nccl;
  }

  /**
   * Returns {@code NCCL_HOSTID}, which NCCL uses in place of the host's name, or the empty string.
   */
  public String hostId() {
    return hostId;
  }

  /** Returns a compiler that all of this process's devices share. */
  public KernelCompiler compiler() {
    return compiler;
  }

  public OptionalLibraries optional() {
    return optional;
  }

  /**
   * Returns what must be equal on all ranks: NCCL's version, and the variables that affect its
   * algorithms.
   */
  public String identity() {
    Stream<String> overrides =
        Arrays.stream(ConfigField.values())
            .filter(field -> field != ConfigField.BLOCKING)
            .map(ConfigField::variable);
    return Stream.concat(SHARED_VARIABLES.stream(), overrides)
        .filter(environment::containsKey)
        .map(name -> " " + name + "=" + String.valueOf(environment.get(name)).strip())
        .collect(Collectors.joining("", ncclName(ncclVersion), ""));
  }

  /**
   * Returns whether both NCCL and the binding have all-to-all, gather and scatter. Calling a
   * function that the library lacks kills the JVM.
   */
  public boolean hasAllToAll() {
    return Math.min(ncclVersion, vendor.newestConfig()) >= ALL_TO_ALL_SINCE;
  }

  public boolean reportsParameters() {
    return driverVersion >= PARAMETERS_SINCE;
  }

  /** Refuses a GPU that Lockstep cannot use. */
  public Architecture architecture(int device) {
    Architecture architecture = vendor.architecture(this, device);
    if (attribute(CudaApi.HAS_MEMORY_POOLS, device) == 0) {
      throw new BackendException(
          "its GPU has no memory pools, as a fraction of a virtual GPU often has none. Use whole"
              + " GPUs, or MIG instances.");
    }
    return architecture;
  }

  /** Refuses to capture a communicator on which graphs and other launches cannot be mixed. */
  public void checkGraphsMix(NcclConfig config) {
    for (ConfigField field :
        List.of(ConfigField.GRAPH_USAGE_MODE, ConfigField.GRAPH_STREAM_ORDERING)) {
      String override = environment.get(field.variable());
      Object value = config.value(field).orElse(null);
      if (override != null
          ? override.strip().equals("0")
          : value != null && !value.equals(2) && !value.equals(true)) {
        throw new IllegalStateException(
            "%s=%s keeps NCCL from ordering graphs with other calls, so collectives cannot be captured. Remove it."
                .formatted(
                    override != null ? field.variable() : field.setting(),
                    override != null ? override : value));
      }
    }
  }

  /** Refuses a feature that this NCCL would ignore, or crash on. */
  public void requireNccl(int version, String feature) {
    if (ncclVersion < version) {
      throw new IllegalArgumentException(
          "%s needs %s, but this executor has %s. Do without it, or install a newer one and name its folder in %s."
              .formatted(feature, ncclName(version), ncclName(ncclVersion), Setting.LIBRARY_PATH));
    }
  }

  /**
   * Returns the options for a new communicator. It refuses a field that is newer than the loaded
   * NCCL, which would silently ignore it.
   */
  public NcclConfig ncclConfig(Options options) {
    NcclConfig config = new NcclConfig(options, ncclVersion);
    for (ConfigField field : ConfigField.values()) {
      Object value = config.value(field).orElse(null);
      if (value != null) {
        int since = value == CtaPolicy.ZERO ? ZERO_POLICY_SINCE : field.since();
        requireNccl(since, field.setting() + "=" + value);
        if (since > vendor.newestConfig()) {
          throw new IllegalArgumentException(
              "%s=%s is from %s, but this jar can pass only the options of %s. Do without it. Or: %s"
                  .formatted(
                      field.setting(),
                      value,
                      ncclName(since),
                      ncclName(vendor.newestConfig()),
                      vendor.newerConfigAdvice()));
        }
      }
      String override = environment.get(field.variable());
      if (override != null && value != null) {
        Warnings.noEffect(
            field.setting(), "because %s=%s overrides it".formatted(field.variable(), override));
      }
    }
    return config;
  }

  public int attribute(int attribute, int device) {
    long[] out = new long[1];
    checkCuda(cuda.cuDeviceGetAttribute(out, attribute, device), "cuDeviceGetAttribute");
    return (int) out[0];
  }

  public void checkCuda(int result, String call) {
    if (result != CudaApi.SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s).".formatted(cuda.nameOf(call), result, cuda.describe(result)));
    }
  }

  public void checkNccl(int result, String call) {
    if (result != NcclApi.SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s).".formatted(call, result, nccl.describe(result)));
    }
  }

  /**
   * Adds to an out-of-memory failure a sentence on who may hold the memory. CUDA and NCCL need
   * device memory of their own, and their messages do not explain its lack.
   */
  public static BackendException explainOutOfMemory(BackendException failure, String otherHolder) {
    String message = String.valueOf(failure.getMessage());
    return message.contains("out of memory")
        ? new BackendException(message + " " + otherHolder, failure)
        : failure;
  }

  /** Returns CUDA's index of the requested GPU. */
  public int ordinal(DeviceRequest request) {
    long[] out = new long[1];
    checkCuda(cuda.cuDeviceGetCount(out), "cuDeviceGetCount");
    int count = (int) out[0];
    String address = request.address();
    if (!request.assigned() && count > 0) {
      return Integer.parseInt(address) % count;
    }
    // Spark's addresses count hidden GPUs too, and the driver renumbers the rest.
    int ordinal = visibleDevices.addresses().orElse(List.of()).indexOf(address);
    if (ordinal < 0 && address.matches("\\d{1,9}")) {
      ordinal = Integer.parseInt(address);
    }
    for (int i = 0; ordinal < 0 && i < count; i++) {
      if (uuid(device(i)).equalsIgnoreCase(address)) {
        ordinal = i;
      }
    }
    if (ordinal < 0 || ordinal >= count) {
      throw new BackendException(
          "its GPU has the address %s, but %s sees %d GPU(s) here%s. Make spark.executor.resource.gpu.discoveryScript list their indexes or UUIDs."
              .formatted(
                  address,
                  vendor.platform(),
                  count,
                  visibleDevices.settings().isEmpty() ? "" : " with " + visibleDevices.settings()));
    }
    return ordinal;
  }

  public int device(int ordinal) {
    long[] out = new long[1];
    checkCuda(cuda.cuDeviceGet(out, ordinal), "cuDeviceGet");
    return (int) out[0];
  }

  public String uuid(int device) {
    return vendor.uuid(this, device);
  }

  private String ncclName(int version) {
    return vendor.collectives() + " " + NcclConfig.versionText(version);
  }
}
