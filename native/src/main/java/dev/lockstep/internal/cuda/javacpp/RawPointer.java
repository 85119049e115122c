package dev.lockstep.internal.cuda.javacpp;

import org.bytedeco.javacpp.Pointer;

/** A JavaCPP pointer to an address that it does not own, so it needs no deallocator. */
final class RawPointer extends Pointer {
  RawPointer(long address) {
    this.address = address;
  }
}
