/** The steps of growing trees on a GPU. */
package dev.lockstep.internal.ml.tree.gpu;
