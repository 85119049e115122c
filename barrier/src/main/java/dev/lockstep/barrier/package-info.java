/**
 * Starts jobs whose ranks are the tasks of a Spark barrier stage. {@link
 * dev.lockstep.barrier.Lockstep} is the way in.
 */
package dev.lockstep.barrier;
