package dev.lockstep;

/**
 * The exception for a buffer that does not fit on the device, or under Lockstep's cap. The
 * communicator stays usable.
 */
public final class OutOfDeviceMemoryException extends LockstepException {
  private static final long serialVersionUID = 1;

  /** Creates an exception without a cause. */
  public OutOfDeviceMemoryException(String message) {
    super(message);
  }
}
