package dev.lockstep.e2e;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.Kernel;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Work;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.testing.Ranks;
import dev.lockstep.testing.Samples;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bytedeco.cuda.cudart.CUctx_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.javacpp.BytePointer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tests kernels, streams and other libraries' contexts on a real GPU. */
@Tag("gpu")
@SuppressWarnings("serial") // Its lambdas use its own members.
class CudaSuite {
  private static final String SOURCE =
      """
      #include <cuda_fp16.h>
      template <typename T> __global__ void scale(T* data, long long count, float by) {
        long long i = blockIdx.x * (long long) blockDim.x + threadIdx.x;
        if (i < count) data[i] = T(float(data[i]) * by);
      }
      extern "C" __global__ void storeLate(int* target, int value, int millis) {
        for (int i = 0; i < millis; i++) __nanosleep(1000000);
        *target = value;
      }
      """;

  @Test
  void aKernelRunsInLineWithTheCollectives() {
    run(
        comm -> {
          float[] ones = new float[1000];
          Arrays.fill(ones, 1);
          try (DeviceBuffer halves = Samples.upload(comm.device(), FLOAT16, ones)) {
            Kernel scale =
                comm.device().compile(SOURCE, "scale<__half>").threads(999).sharedMemory(100_000);
            scale.launch(halves, 999L, 3f);
            comm.allReduce(halves, SUM);
            scale.launch(halves, 999L, 0.5f);
            assertThat(halves.view(0, 999).toFloatArray()).containsOnly(1.5f * comm.size());
            assertThat(halves.view(999, 1).toFloatArray()).containsOnly(comm.size());
            assertThatThrownBy(() -> scale.launch(halves, 999, 3f))
                .hasMessageContainingAll("Parameter 2", "8 bytes", "Integer");
            assertThatThrownBy(() -> comm.device().compile("__global__ void f() { oops; }", "f"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("\"oops\" is undefined");
            assertThatThrownBy(() -> comm.device().compile(SOURCE, "absent"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("absent");
          }
        });
  }

  /** The kernels write through an alias, so nothing but the stream's event orders the call. */
  @Test
  void aCallWaitsForEarlierWorkOnItsStreamAndOverlapsLaterWork() {
    run(
        comm -> {
          Device device = comm.device();
          comm.barrier();
          try (DeviceBuffer values = device.allocate(INT32, 1);
              DeviceBuffer other = device.allocate(INT32, 1);
              DeviceBuffer alias = device.borrow(values.address(), INT32, 1);
              DeviceStream stream = device.newStream()) {
            Kernel storeLate = device.compile(SOURCE, "storeLate").block(1, 1, 1).onStream(stream);
            storeLate.launch(alias, 5, 100);
            List<Work> later = new ArrayList<>();
            comm.group(
                () -> {
                  comm.onStream(stream).allReduce(values, SUM);
                  later.add(storeLate.launch(other, 1, 1500));
                });
            assertThat(values.toIntArray()).containsExactly(5 * comm.size());
            assertThat(later.get(0).isDone()).isFalse();
            assertThat(other.toIntArray()).containsExactly(1);
          }
        });
  }

  @Test
  void memoryAndAStreamFromAnotherContextWorkAndThatStaysCurrent() {
    assumeFalse(App.hasTheJarForCuda12(), "The test makes its context with a call of CUDA 13.");
    run(
        comm -> {
          Device device = comm.device();
          Kernel storeLate = device.compile(SOURCE, "storeLate").block(1, 1, 1);
          CUctx_st context = new CUctx_st();
          CUstream_st handle = new CUstream_st();
          long[] address = new long[1];
          assertThat(cudart.cuCtxCreate(context, null, 0, 0)).isZero();
          try {
            assertThat(cudart.cuStreamCreate(handle, cudart.CU_STREAM_NON_BLOCKING)).isZero();
            assertThat(cudart.cuMemAlloc(address, 16)).isZero();
            try (DeviceBuffer values = device.borrow(address[0], INT32, 4);
                DeviceBuffer alias = device.borrow(address[0], INT32, 1);
                DeviceStream stream = device.borrowStream(handle.address());
                DeviceStream legacy = device.borrowStream(0)) {
              Communicator ordered = comm.onStream(stream);
              List<Runnable> calls =
                  List.of(
                      () -> values.copyFrom(new int[] {0, 1, 2, 0}),
                      () -> values.toIntArray(),
                      () -> storeLate.onStream(stream).launch(alias, 5, 50),
                      () ->
                          comm.group(
                                  () -> {
                                    ordered.allReduce(values.view(0, 1), SUM);
                                    ordered.allReduceFused(List.of(values.view(1, 1)), SUM);
                                    ordered.send(
                                        values.view(2, 1), (comm.rank() + 1) % comm.size());
                                    ordered.receive(
                                        values.view(3, 1),
                                        (comm.rank() + comm.size() - 1) % comm.size());
                                  })
                              .orderBefore(legacy),
                      () -> legacy.mark().await(),
                      () -> comm.split(0, 5).barrier());
              for (Runnable call : calls) {
                call.run();
                CUctx_st current = new CUctx_st();
                assertThat(cudart.cuCtxGetCurrent(current)).isZero();
                assertThat(current.address()).isEqualTo(context.address());
              }
              assertThat(values.toIntArray()).containsExactly(5 * comm.size(), comm.size(), 2, 2);
              assertThatThrownBy(() -> device.borrow(address[0], INT32, 5))
                  .hasMessageContaining("ends after 16 bytes");
            }
            comm.barrier();
          } finally {
            assertThat(cudart.cuCtxDestroy(context)).isZero();
          }
        });
  }

  @Test
  void aKernelWritesIntoASpilledBlockThatWasKept() {
    BlockLoader<Integer> loader = (rows, sink) -> sink.add(IntBuffer.allocate(1 << 20));
    try (ResidentData data = App.job(1).option("maxDeviceMemory", "1m").load(loader)) {
      data.run(
          (comm, shard) -> {
            List<ResidentBlock> kept = new ArrayList<>();
            shard.forEachBlock(kept::add);
            assertThat(shard.isStreamed()).isTrue();
            Kernel storeLate = comm.device().compile(SOURCE, "storeLate").block(1, 1, 1);
            storeLate.launch(kept.get(0).buffer(0).address(), 5, 100);
            return true;
          });
      assertThat(data.run(Residents::rows).get(0).subList(0, 2)).containsExactly(5, 0);
    }
  }

  @Test
  void hostMemoryIsRefused() {
    run(
        comm -> {
          try (BytePointer host = new BytePointer(64L)) {
            assertThatThrownBy(() -> comm.device().borrow(host.address(), INT8, 64))
                .hasMessageContaining("host memory");
          }
        });
  }

  private static void run(Ranks.Check check) {
    App.job(App.defaultRanks()).foreach((comm, rows) -> check.call(comm));
  }
}
