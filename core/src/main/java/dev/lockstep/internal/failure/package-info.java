/** Waits with deadlines, and failures in a form that can be sent to other ranks and the driver. */
package dev.lockstep.internal.failure;
