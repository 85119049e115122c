package dev.lockstep;

/**
 * Device memory and its ownership. One that is still open when its task ends is freed and logged.
 */
public interface DeviceBuffer extends DeviceView, AutoCloseable {
  /**
   * Gives the memory back once the calls already made on it have finished. It does not wait for
   * them, and closing twice is harmless.
   */
  @Override
  void close();
}
