package dev.lockstep.internal.nccl;

import org.bytedeco.javacpp.Pointer;

/** A bare address as a JavaCPP pointer. It owns nothing, so it costs no finalisation. */
final class Address extends Pointer {
  Address(long address) {
    this.address = address;
  }
}
