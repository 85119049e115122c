/** Resident data whose blocks are rows of named columns: how it is written, read and shuffled. */
package dev.lockstep.internal.columns;
