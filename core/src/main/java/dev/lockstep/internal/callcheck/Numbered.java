package dev.lockstep.internal.callcheck;

/** A call with its place among its task's, from 1. */
public record Numbered<T>(long number, T call) {
  @Override
  public String toString() {
    return "call " + number + ", " + call;
  }
}
