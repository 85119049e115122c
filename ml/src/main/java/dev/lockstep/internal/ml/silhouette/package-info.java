/** The silhouette of a clustering, over resident rows. */
package dev.lockstep.internal.ml.silhouette;
