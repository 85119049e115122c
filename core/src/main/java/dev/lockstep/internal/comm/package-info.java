/**
 * The leases on an executor's devices and the communicator that each caches between tasks, with
 * what a rank must know to build one.
 */
package dev.lockstep.internal.comm;
