package dev.lockstep.internal.spi;

import java.util.List;

/** A kernel's source, name and compiler options, which are also its key in the device's cache. */
public record KernelSource(String code, String name, List<String> options) {}
