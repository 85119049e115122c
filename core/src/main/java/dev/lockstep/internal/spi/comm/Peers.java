package dev.lockstep.internal.spi.comm;

import dev.lockstep.internal.failure.WaitPolicy;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a backend is given to reach the other ranks.
 *
 * @param connections gives one for data, or null while that is being made; not for a GPU backend
 * @param fromRankZero gives every rank what rank 0's supplier returned; all ranks call it once
 */
public record Peers(
    int rank,
    int size,
    Function<Route, @Nullable Connection> connections,
    BiFunction<Supplier<byte[]>, WaitPolicy, byte[]> fromRankZero) {}
