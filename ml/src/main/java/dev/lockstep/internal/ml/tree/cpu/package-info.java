/** The steps of growing trees on the CPU backend. */
package dev.lockstep.internal.ml.tree.cpu;
