/**
 * The binding to NVIDIA's libraries, and the only package that imports JavaCPP. Its classes run
 * only on executors, since initialising a preset class loads CUDA.
 */
package dev.lockstep.internal.cuda.javacpp;
