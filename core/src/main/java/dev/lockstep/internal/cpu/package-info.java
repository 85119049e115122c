/** The CPU backend: off-heap memory, and collective algorithms over TCP. */
package dev.lockstep.internal.cpu;
