package dev.lockstep.internal.spark.task;

import dev.lockstep.internal.config.Options;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the driver tells the tasks of a barrier stage.
 *
 * @param gpus by executor, the addresses for its first, second and later ranks. With a fractional
 *     task amount Spark would give them all the same GPU. Empty if each task has one of its own.
 * @param maxPerExecutor with more ranks than this on an executor, the stage gives up at once
 * @param driverClient null unless the driver watches the stage, and can run it again
 */
public record StageSpec(
    Options options,
    String backend,
    boolean gpusAssigned,
    Map<String, List<String>> gpus,
    int maxPerExecutor,
    @Nullable RpcDriverClient driverClient)
    implements Serializable {}
