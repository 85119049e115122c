/**
 * An open device, with its lock, memory accounts and streams. {@link
 * dev.lockstep.internal.device.DeviceLock} states the order of all locks in core.
 */
package dev.lockstep.internal.device;
