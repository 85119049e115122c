package dev.lockstep;

/** A buffer fits neither the device nor Lockstep's cap. The communicator stays usable. */
public final class OutOfDeviceMemoryException extends LockstepException {
  private static final long serialVersionUID = 1;

  /** Creates an exception without a cause. */
  public OutOfDeviceMemoryException(String message) {
    super(message);
  }
}
