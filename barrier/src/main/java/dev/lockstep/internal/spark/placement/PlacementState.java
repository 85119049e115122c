package dev.lockstep.internal.spark.placement;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the jobs of one application share in placing their ranks. Thread safe. */
public final class PlacementState {
  private final SlotAllocator allocator = new SlotAllocator();
  private final Map<Integer, ExecutorArrivals> arrivalsByProfile = new ConcurrentHashMap<>();

  /** By executor, its number on its host, where Spark assigned no GPUs. Guarded by this. */
  private final Map<String, Integer> places = new HashMap<>();

  SlotAllocator allocator() {
    return allocator;
  }

  ExecutorArrivals arrivals(int profile) {
    return arrivalsByProfile.computeIfAbsent(
        profile, unused -> new ExecutorArrivals(System::currentTimeMillis));
  }

  /** Gives each executor one GPU of its host, and the same one each time. */
  synchronized SlotOffers oneGpuEach(List<LiveExecutor> executors, int perHost) {
    return SlotOffers.onUnassignedGpus(executors, 1, perHost, places);
  }
}
