package dev.lockstep.internal.backend;

import dev.lockstep.internal.Options;

/**
 * A kind of device and its collectives, found with {@link java.util.ServiceLoader}. Thread safe.
 */
public interface Backend {
  /** Returns the value of the {@code backend} option that selects it. */
  String name();

  /** Returns whether a rank needs a GPU of its own. If not, it needs a socket to every peer. */
  boolean usesGpus();

  /** Counts the GPUs that it could use on this host. It loads nothing, since drivers call it. */
  int localGpus(Options options);

  /** Returns a name for the requested device that is the same however it was asked for. */
  String resolve(DeviceRequest request);

  /** Opens the device that {@link #resolve} named. */
  DeviceDriver open(String device, DeviceRequest request);
}
