package dev.lockstep.internal.gpu.api;

/** Marks named ranges of a thread's time for a profiler, as NVTX does. */
public interface ProfilerRanges {
  ProfilerRanges NONE = (name, step) -> step.run();

  void run(String name, Runnable step);
}
