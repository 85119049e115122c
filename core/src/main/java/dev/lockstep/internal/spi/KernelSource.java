package dev.lockstep.internal.spi;

import java.util.List;

/** What defines a kernel, and so the key under which a device keeps it. */
public record KernelSource(String code, String name, List<String> options) {}
