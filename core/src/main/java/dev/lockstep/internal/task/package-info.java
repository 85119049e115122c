/**
 * One rank for the length of its task: its use of the device's lock, its waits, its failures, its
 * watchdog and its trace.
 */
package dev.lockstep.internal.task;
