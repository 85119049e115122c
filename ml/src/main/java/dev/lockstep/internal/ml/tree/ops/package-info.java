/** The steps over a rank's binned rows from which trees are grown, and what they read and give. */
package dev.lockstep.internal.ml.tree.ops;
