/** K-means and the choice of its first centres. Only the trainer knows of Datasets. */
package dev.lockstep.internal.ml.kmeans;
