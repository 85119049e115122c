package dev.lockstep.internal.nccl;

/** Names stretches of a thread's time for a profiler. */
interface Ranges {
  Ranges NONE = (name, step) -> step.run();

  void run(String name, Runnable step);
}
