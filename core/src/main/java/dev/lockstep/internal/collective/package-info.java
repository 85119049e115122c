/**
 * The implementation of {@link dev.lockstep.Communicator}: it checks a call's arguments, expresses
 * it in a backend's primitives, and launches it.
 */
package dev.lockstep.internal.collective;
