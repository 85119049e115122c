package dev.lockstep.internal.util;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * A cache of compiled code, which starts again when it is full. A program that fills it is
 * generating its source, and will not ask for the old entries again. Thread safe.
 */
public final class BoundedCache<K, V> {
  private static final int MAX_ENTRIES = 1024;

  private final Map<K, V> entries = new ConcurrentHashMap<>();

  /** Returns the key's value. Threads that ask for a missing one together compute it once. */
  public V get(K key, Function<K, V> compute) {
    V value = entries.get(key);
    if (value != null) {
      return value;
    }
    if (entries.size() >= MAX_ENTRIES) {
      entries.clear();
    }
    return entries.computeIfAbsent(key, compute);
  }
}
