/**
 * The backend for NVIDIA's GPUs. It finds CUDA and NCCL on the host, checks that they suit this
 * jar, and loads them.
 */
package dev.lockstep.internal.cuda;
