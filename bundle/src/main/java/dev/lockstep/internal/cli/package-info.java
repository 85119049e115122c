/** The command line: {@code bench} and {@code doctor}. */
package dev.lockstep.internal.cli;
