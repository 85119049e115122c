/** The linear support vector classifier. Only the trainer knows of Datasets. */
package dev.lockstep.internal.ml.svc;
