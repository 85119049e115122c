package dev.lockstep.internal.spi.comm;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.failure.WaitPolicy;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One communicator of a {@link CommFamily}, as an {@code ncclComm_t} is. The rules of {@code
 * DeviceDriver} hold here too. A method may wait for peers under the {@code policy}, and names
 * {@code call} in its errors.
 */
public interface BackendComm {
  /**
   * Starts operations together, as one sequence number of the stream. {@code batch} may run later.
   */
  void launch(Consumer<CollectivePrimitives> batch, WaitPolicy policy, Object call);

  /** Throws {@link IllegalStateException} if its options rule out launches from a graph. */
  default void checkCapturable() {}

  /**
   * Makes this rank's part of a split, which all ranks call. The stream must be idle.
   *
   * @param members the part's ranks here, in their new order; empty if this rank joins none
   * @return null if this rank joins none
   */
  @Nullable BackendComm split(
      List<Integer> members, Options options, WaitPolicy policy, Object call);

  /**
   * Registers a window, which all ranks do. The stream must be idle.
   *
   * @return the step that takes it back, for which the stream must be idle too
   */
  Runnable register(long address, long bytes, WaitPolicy policy, Object call);
}
