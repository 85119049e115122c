package dev.lockstep.internal.spi.comm;

import dev.lockstep.internal.failure.WaitPolicy;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * What a backend is given to reach the other ranks.
 *
 * @param sockets for data: connected, authenticated and non-blocking; empty for a GPU backend
 * @param fromRankZero gives every rank what rank 0's supplier returned; all ranks call it once
 */
public record Peers(
    int rank,
    int size,
    Map<Route, SocketChannel> sockets,
    BiFunction<Supplier<byte[]>, WaitPolicy, byte[]> fromRankZero) {}
