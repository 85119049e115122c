package dev.lockstep.internal.gpu.comm;

import static dev.lockstep.ElementType.BFLOAT16;
import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static dev.lockstep.ElementType.FLOAT8_E5M2;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ElementType.UINT32;
import static dev.lockstep.ElementType.UINT64;
import static dev.lockstep.ElementType.UINT8;
import static dev.lockstep.ReduceOp.AVERAGE;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.MIN;
import static dev.lockstep.ReduceOp.PRODUCT;
import static dev.lockstep.ReduceOp.SUM;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import java.util.function.ObjIntConsumer;

/**
 * The collective primitives of one communicator, each as one NCCL call. Those that only move data
 * pass it as bytes.
 *
 * @param hasAllToAll whether NCCL has its own all-to-all, gather and scatter
 * @param check takes each call's name and result
 */
record NcclPrimitives(
    NcclApi nccl,
    long comm,
    int rank,
    int size,
    long stream,
    boolean hasAllToAll,
    ObjIntConsumer<String> check)
    implements CollectivePrimitives {
  private static final int BYTES = code(ElementType.INT8);

  @Override
  public void allReduce(long input, long output, long count, ElementType type, ReduceOp op) {
    check.accept(
        "ncclAllReduce",
        nccl.ncclAllReduce(input, output, count, code(type), code(op), comm, stream));
  }

  @Override
  public void broadcast(long input, long output, long bytes, int root) {
    check.accept(
        "ncclBroadcast", nccl.ncclBroadcast(input, output, bytes, BYTES, root, comm, stream));
  }

  @Override
  public void reduce(long input, long output, long count, ElementType type, ReduceOp op, int root) {
    check.accept(
        "ncclReduce",
        nccl.ncclReduce(input, output, count, code(type), code(op), root, comm, stream));
  }

  @Override
  public void allGather(long input, long output, long bytes) {
    check.accept("ncclAllGather", nccl.ncclAllGather(input, output, bytes, BYTES, comm, stream));
  }

  @Override
  public void reduceScatter(long input, long output, long count, ElementType type, ReduceOp op) {
    check.accept(
        "ncclReduceScatter",
        nccl.ncclReduceScatter(input, output, count, code(type), code(op), comm, stream));
  }

  @Override
  public void send(long address, long bytes, int peer) {
    check.accept("ncclSend", nccl.ncclSend(address, bytes, BYTES, peer, comm, stream));
  }

  @Override
  public void receive(long address, long bytes, int peer) {
    check.accept("ncclRecv", nccl.ncclRecv(address, bytes, BYTES, peer, comm, stream));
  }

  @Override
  public void allToAll(long input, long output, long bytes) {
    if (hasAllToAll) {
      check.accept("ncclAlltoAll", nccl.ncclAlltoAll(input, output, bytes, BYTES, comm, stream));
    } else {
      CollectivePrimitives.super.allToAll(input, output, bytes);
    }
  }

  /** NCCL can be told to check both addresses on every rank, so neither may be 0. */
  @Override
  public void gather(long input, long output, long bytes, int root) {
    if (hasAllToAll) {
      check.accept(
          "ncclGather",
          nccl.ncclGather(input, rank == root ? output : input, bytes, BYTES, root, comm, stream));
    } else {
      CollectivePrimitives.super.gather(input, output, bytes, root);
    }
  }

  @Override
  public void scatter(long input, long output, long bytes, int root) {
    if (hasAllToAll) {
      check.accept(
          "ncclScatter",
          nccl.ncclScatter(
              rank == root ? input : output, output, bytes, BYTES, root, comm, stream));
    } else {
      CollectivePrimitives.super.scatter(input, output, bytes, root);
    }
  }

  /** Returns the {@code ncclDataType_t}. */
  private static int code(ElementType type) {
    return switch (type) {
      case INT8 -> 0;
      case UINT8 -> 1;
      case INT32 -> 2;
      case UINT32 -> 3;
      case INT64 -> 4;
      case UINT64 -> 5;
      case FLOAT16 -> 6;
      case FLOAT32 -> 7;
      case FLOAT64 -> 8;
      case BFLOAT16 -> 9;
      case FLOAT8_E4M3 -> 10;
      case FLOAT8_E5M2 -> 11;
    };
  }

  /**
   * Returns the {@code ncclRedOp_t}. A lone rank's average is its sum, and must be asked for as
   * one: NCCL 2.28's own can leave the last elements unwritten, and refuses 8-bit reals.
   */
  private int code(ReduceOp op) {
    return switch (op) {
      case SUM -> 0;
      case PRODUCT -> 1;
      case MAX -> 2;
      case MIN -> 3;
      case AVERAGE -> size == 1 ? 0 : 4;
    };
  }
}
