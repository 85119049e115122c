/** Linear regression. Only the trainer knows of Datasets. */
package dev.lockstep.internal.ml.linear;
