package dev.lockstep.internal.spi;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import java.util.List;
import java.util.Map;

/**
 * A kind of device and its collectives, found with {@link java.util.ServiceLoader}. Thread safe.
 */
public interface Backend {
  /** Returns the value of the {@code backend} option that selects it. */
  String name();

  /**
   * Returns whether a rank needs a GPU of its own. If not, its data goes over Lockstep's sockets.
   */
  boolean usesGpus();

  /** Returns the options of its communicators. */
  default List<Setting<?>> settings() {
    return List.of();
  }

  /**
   * Refuses options that contradict each other, and warns of those without effect. It loads no
   * library.
   */
  default void check(Options options) {}

  /** On an executor, refuses options that its libraries are too old for. */
  default void checkLoaded(Options options, DeviceRequest request) {}

  /** On an executor, returns lines for people that describe its devices and libraries. */
  default List<String> describe(DeviceRequest request) {
    return List.of();
  }

  /**
   * On an executor, returns the variables that it has set for its libraries, which a child needs
   * too.
   */
  default Map<String, String> exportedVariables() {
    return Map.of();
  }

  /** On an executor that has loaded nothing yet, prepares for {@link #transports}. */
  default void recordTransports() {}

  /** Returns by peer how a rank of this executor's one communicator sends to it, where known. */
  default Map<Integer, String> transports(int rank) {
    return Map.of();
  }

  /**
   * Returns whether this host has a GPU of its kind, even one without libraries. It loads nothing.
   */
  default boolean seesGpus() {
    return false;
  }

  /** Returns whether it is unproven, so that {@code auto} prefers any other. */
  default boolean isExperimental() {
    return false;
  }

  /** Returns what Lockstep's API offers and this backend refuses, in words for people. */
  default List<String> lacks() {
    return List.of();
  }

  /** Counts the GPUs that it could use on this host. It loads nothing, since drivers call it. */
  int localGpus(Options options);

  /** Returns a name for the requested device that is the same however it was asked for. */
  String resolve(DeviceRequest request);

  /** Opens the device that {@link #resolve} named. */
  DeviceDriver open(String device, DeviceRequest request);
}
