package dev.lockstep.internal.comm;

import org.jspecify.annotations.Nullable;

/**
 * The serialiser of users' objects. It throws {@link IllegalArgumentException} for one that it
 * cannot handle. Thread safe.
 */
public interface ObjectCodec {
  /** Returns null if the object takes more than {@code maxBytes}. */
  byte @Nullable [] encode(@Nullable Object value, int maxBytes);

  @Nullable Object decode(byte[] bytes);
}
