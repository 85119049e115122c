package dev.lockstep.internal.gpu.runtime;

import java.util.function.IntConsumer;

/**
 * What the shared GPU code must know about one vendor's libraries. NCCL versions are in NCCL's own
 * code, such as 22602 for 2.26.2.
 *
 * @param platform the name of the GPU platform in messages, such as CUDA
 * @param collectives the name of the collectives library in messages, such as NCCL
 * @param visibleDevicesVariable the environment variable that hides and renumbers GPUs
 * @param checkDriver takes the GPU driver's version, and throws if that is too old
 * @param checkGpu takes a GPU's compute capability, such as 75, and throws if that is too old
 * @param oldestNccl the oldest version that Lockstep accepts
 * @param newestConfig the newest version whose calls and {@code ncclConfig_t} fields the binding
 *     has
 * @param newerConfigAdvice a sentence that tells users how to get a binding for newer fields
 */
public record Vendor(
    String platform,
    String collectives,
    String visibleDevicesVariable,
    IntConsumer checkDriver,
    IntConsumer checkGpu,
    int oldestNccl,
    int newestConfig,
    String newerConfigAdvice) {}
