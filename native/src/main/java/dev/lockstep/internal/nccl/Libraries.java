package dev.lockstep.internal.nccl;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceRequest;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** CUDA and NCCL once they are loaded and known to work, and the checks of their results. */
final class Libraries {
  /** Older releases have faults in non-blocking mode, and cannot take memory from a pool. */
  private static final int OLDEST_NCCL = 22602;

  static final int WINDOWS_SINCE = 22703;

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

  private final CudaApi cuda;
  private final Extras extras;
  private final Map<String, String> environment;
  private final NcclApi nccl;
  private final String hostId;
  private final List<String> visibleDevices;
  private final int ncclVersion;

  Libraries(
      CudaApi cuda, NcclApi nccl, Extras extras, String hostId, Map<String, String> environment) {
    String visibleDevices = environment.get("CUDA_VISIBLE_DEVICES");
    this.extras = extras;
    this.environment = environment;
    this.cuda = cuda;
    this.nccl = nccl;
    this.hostId = hostId;
    this.visibleDevices =
        visibleDevices == null ? List.of() : List.of(visibleDevices.strip().split("\\s*,\\s*"));
    if (environment.containsKey("NCCL_COMM_ID")) {
      throw new BackendException(
          "NCCL_COMM_ID is set, under which NCCL can make only one communicator. Unset it.");
    }
    long[] version = new long[1];
    checkCuda(cuda.cuDriverGetVersion(version), "cuDriverGetVersion");
    Build.checkDriver((int) version[0]);
    checkCuda(cuda.cuInit(), "cuInit");
    checkNccl(nccl.ncclGetVersion(version), "ncclGetVersion");
    this.ncclVersion = (int) version[0];
    if (ncclVersion < OLDEST_NCCL) {
      throw new BackendException(
          "this host has %s, and Lockstep needs %s or later. Install a newer one and name its folder in %s."
              .formatted(ncclName(ncclVersion), ncclName(OLDEST_NCCL), Setting.LIBRARY_PATH));
    }
  }

  CudaApi cuda() {
    return cuda;
  }

  NcclApi nccl() {
    return nccl;
  }

  /** What NCCL takes for this process's host, where that is not the real one. */
  String hostId() {
    return hostId;
  }

  int ncclVersion() {
    return ncclVersion;
  }

  Extras extras() {
    return extras;
  }

  Map<String, String> environment() {
    return environment;
  }

  /**
   * Returns what all ranks must have alike: the version, and the variables that change its work.
   */
  String identity() {
    Stream<String> overrides =
        Arrays.stream(ConfigField.values())
            .filter(field -> field != ConfigField.BLOCKING)
            .map(ConfigField::variable);
    return Stream.concat(SHARED_VARIABLES.stream(), overrides)
        .filter(environment::containsKey)
        .map(name -> " " + name + "=" + String.valueOf(environment.get(name)).strip())
        .collect(Collectors.joining("", ncclName(ncclVersion), ""));
  }

  /** Refuses a feature that this NCCL would ignore, or die of. */
  void requireNccl(int version, String feature) {
    if (ncclVersion < version) {
      throw new IllegalArgumentException(
          "%s needs %s, but this executor has %s. Do without it, or install a newer one and name its folder in %s."
              .formatted(feature, ncclName(version), ncclName(ncclVersion), Setting.LIBRARY_PATH));
    }
  }

  int attribute(int attribute, int device) {
    long[] out = new long[1];
    checkCuda(cuda.cuDeviceGetAttribute(out, attribute, device), "cuDeviceGetAttribute");
    return (int) out[0];
  }

  void checkCuda(int result, String call) {
    if (result != CudaApi.SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s).".formatted(call, result, cuda.describe(result)));
    }
  }

  void checkNccl(int result, String call) {
    if (result != NcclApi.SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s).".formatted(call, result, nccl.describe(result)));
    }
  }

  /** Returns CUDA's index of the requested GPU. */
  int ordinal(DeviceRequest request) {
    long[] out = new long[1];
    checkCuda(cuda.cuDeviceGetCount(out), "cuDeviceGetCount");
    int count = (int) out[0];
    String address = request.address();
    if (!request.assigned() && count > 0) {
      return Integer.parseInt(address) % count;
    }
    // Spark's addresses come from nvidia-smi, which lists hidden GPUs too; CUDA renumbers the rest.
    int ordinal = visibleDevices.indexOf(address);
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
          "its GPU has the address %s, but CUDA sees %d GPU(s) here%s. Make spark.executor.resource.gpu.discoveryScript list their indexes or UUIDs."
              .formatted(
                  address,
                  count,
                  visibleDevices.isEmpty()
                      ? ""
                      : " with CUDA_VISIBLE_DEVICES=" + String.join(",", visibleDevices)));
    }
    return ordinal;
  }

  int device(int ordinal) {
    long[] out = new long[1];
    checkCuda(cuda.cuDeviceGet(out, ordinal), "cuDeviceGet");
    return (int) out[0];
  }

  /** Returns it as nvidia-smi writes it. */
  String uuid(int device) {
    long[] out = new long[2];
    checkCuda(cuda.cuDeviceGetUuid(out, device), "cuDeviceGetUuid");
    return "GPU-" + new UUID(out[0], out[1]);
  }

  static String ncclName(int version) {
    int minors = version < 10_000 ? 1000 : 10_000; // The code gained a digit in 2.9.
    return "NCCL %d.%d.%d".formatted(version / minors, version % minors / 100, version % 100);
  }
}
