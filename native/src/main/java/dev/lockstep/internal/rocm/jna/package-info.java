/**
 * The calls to AMD's libraries, through JNA. The interfaces have the libraries' own functions, in
 * which a pointer or a handle is a long. {@code HeaderTest} compares them with AMD's headers.
 */
package dev.lockstep.internal.rocm.jna;
