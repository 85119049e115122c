package dev.lockstep.internal.cpu;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import dev.lockstep.internal.util.OffHeap;

/**
 * The CPU backend's {@link CollectivePrimitives}. It runs each collective at once, but collects
 * consecutive sends and receives to run together.
 */
final class CpuPrimitives implements CollectivePrimitives {
  private final Transport transport;
  private final AllReduce allReduce;
  private final Broadcast broadcast;
  private final Reduce reduce;
  private final Exchange exchange;

  CpuPrimitives(Transport transport, long scratch) {
    this.transport = transport;
    this.allReduce = new AllReduce(transport, scratch);
    this.broadcast = new Broadcast(transport);
    this.reduce = new Reduce(transport, scratch);
    this.exchange = new Exchange(transport);
  }

  @Override
  public int rank() {
    return transport.rank();
  }

  @Override
  public int size() {
    return transport.size();
  }

  @Override
  public void allReduce(long input, long output, long count, ElementType type, ReduceOp op) {
    finishTransfers();
    allReduce.run(input, output, count, type, op);
  }

  @Override
  public void broadcast(long input, long output, long bytes, int root) {
    finishTransfers();
    if (transport.rank() == root && input != output) {
      OffHeap.copy(output, input, bytes);
    }
    broadcast.run(output, bytes, root);
  }

  @Override
  public void reduce(long input, long output, long count, ElementType type, ReduceOp op, int root) {
    finishTransfers();
    reduce.toRoot(input, output, count * type.bytes(), type, op, root);
  }

  @Override
  public void allGather(long input, long output, long bytes) {
    for (int peer = 0; peer < transport.size(); peer++) {
      send(input, bytes, peer);
      receive(output + peer * bytes, bytes, peer);
    }
  }

  @Override
  public void reduceScatter(long input, long output, long count, ElementType type, ReduceOp op) {
    finishTransfers();
    reduce.scatter(input, output, count * type.bytes(), type, op);
  }

  @Override
  public void send(long address, long bytes, int peer) {
    exchange.send(address, bytes, peer);
  }

  @Override
  public void receive(long address, long bytes, int peer) {
    exchange.receive(address, bytes, peer);
  }

  void finishTransfers() {
    exchange.run();
  }
}
