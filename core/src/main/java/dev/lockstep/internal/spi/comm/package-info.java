/** What a backend implements for its communicators, and what it is given to reach its peers. */
package dev.lockstep.internal.spi.comm;
