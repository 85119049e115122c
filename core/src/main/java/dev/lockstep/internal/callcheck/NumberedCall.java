package dev.lockstep.internal.callcheck;

/** A call with its position among its task's calls, from 1. */
public record NumberedCall(long number, Call call) {
  @Override
  public String toString() {
    return "call " + number + ", " + call;
  }
}
