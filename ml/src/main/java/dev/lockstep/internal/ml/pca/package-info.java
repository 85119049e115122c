/** Principal component analysis. Only the trainer knows of Datasets. */
package dev.lockstep.internal.ml.pca;
