/**
 * The TCP connections between ranks: authenticated sockets, and the control channel for votes and
 * failures.
 */
package dev.lockstep.internal.net;
