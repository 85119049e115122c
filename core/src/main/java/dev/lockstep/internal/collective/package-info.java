/**
 * The implementation of {@link dev.lockstep.Communicator}: it checks a call's arguments, and
 * expresses it in a backend's primitives.
 */
package dev.lockstep.internal.collective;
