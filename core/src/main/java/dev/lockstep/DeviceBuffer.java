package dev.lockstep;

/**
 * A {@link DeviceView} that owns its memory, and must be closed. One that is still open when its
 * task ends is freed, with a warning in the log.
 */
public interface DeviceBuffer extends DeviceView, AutoCloseable {
  /**
   * Gives the memory back once the calls already made on it have finished. It does not wait for
   * them, unless the memory is {@linkplain Device#borrow borrowed}. Closing twice is harmless.
   */
  @Override
  void close();
}
