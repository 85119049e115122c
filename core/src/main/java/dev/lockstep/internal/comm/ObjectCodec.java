package dev.lockstep.internal.comm;

import org.jspecify.annotations.Nullable;

/** Serialises users' objects. Thread safe. What it cannot do is an IllegalArgumentException. */
public interface ObjectCodec {
  /** Returns null if the object takes more than {@code maxBytes}. */
  byte @Nullable [] encode(@Nullable Object value, int maxBytes);

  @Nullable Object decode(byte[] bytes);
}
