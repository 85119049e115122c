package dev.lockstep.internal.backend;

import dev.lockstep.internal.Options;
import dev.lockstep.internal.Watch;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One communicator of a {@link Fabric}, under the rules of {@link DeviceDriver}. A method may wait
 * for peers under its watch, naming {@code call}.
 */
public interface Collectives {
  /** Starts operations together, as one ticket of the stream. {@code batch} may run later. */
  void launch(Consumer<Operations> batch, Watch watch, Object call);

  /**
   * Makes this rank's part of a split, which all ranks call. The stream must be idle.
   *
   * @param members the part's ranks here, in their new order; empty if this rank joins none
   * @return null if this rank joins none
   */
  @Nullable Collectives split(List<Integer> members, Options options, Watch watch, Object call);

  /**
   * Registers a window, which all ranks do. The stream must be idle.
   *
   * @return the step that takes it back, for which the stream must be idle too
   */
  Runnable register(long address, long bytes, Watch watch, Object call);
}
