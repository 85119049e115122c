package dev.lockstep;

/** The buffers of one call of {@link BlockSink#add}, on the device. Treat them as read-only. */
public interface ResidentBlock {
  /** Returns the partition whose loader added it. */
  int partition();

  /** Returns the number of buffers. */
  int size();

  /** Returns a buffer, by its place in the call that added it. */
  DeviceView buffer(int index);
}
