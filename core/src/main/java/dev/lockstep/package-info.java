/**
 * The API that a rank's code uses: a {@link dev.lockstep.Communicator} for collectives, and a
 * {@link dev.lockstep.Device} for the memory that they work on.
 */
package dev.lockstep;
