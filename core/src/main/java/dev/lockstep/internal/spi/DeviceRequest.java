package dev.lockstep.internal.spi;

import dev.lockstep.internal.config.Options;
import java.util.function.UnaryOperator;

/**
 * A rank's request for a device.
 *
 * @param address Spark's address of the GPU; if not {@code assigned}, a number that wraps around
 *     this host's GPUs
 * @param host the address that Spark uses for this executor
 * @param sparkConf returns a setting of the application, or the empty string
 */
public record DeviceRequest(
    String address,
    boolean assigned,
    String host,
    Options options,
    UnaryOperator<String> sparkConf) {}
