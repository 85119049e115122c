/**
 * An executor's resident data: partitions that are loaded onto a device once, and read by the ranks
 * of many jobs.
 */
package dev.lockstep.internal.resident;
