package dev.lockstep.internal.gpu.runtime;

import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.host.VisibleDevices;
import java.util.Map;

/** What the shared GPU code must know about one vendor's libraries. Thread safe. */
public interface Vendor {
  /** Returns the name of the GPU platform in messages, such as CUDA. */
  String platform();

  /** Returns the name of the collectives library in messages, such as NCCL. */
  String collectives();

  VisibleDevices visibleDevices(Map<String, String> environment);

  /** Throws if the GPU driver's version is too old. */
  void checkDriver(int version);

  /** Throws if the GPU is too old. */
  Architecture architecture(GpuLibraries libraries, int device);

  /** Returns a name that no other GPU has, as the vendor's tools print it. */
  String uuid(GpuLibraries libraries, int device);

  /**
   * Returns the newest version whose calls and {@code ncclConfig_t} fields the binding has, in
   * NCCL's own code, such as 22602 for 2.26.2.
   */
  int newestConfig();

  /** Returns a sentence that tells users how to get newer fields. */
  String newerConfigAdvice();
}
