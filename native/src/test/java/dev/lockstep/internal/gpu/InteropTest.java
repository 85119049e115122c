package dev.lockstep.internal.gpu;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.Kernel;
import dev.lockstep.internal.cuda.FakeCuda;
import dev.lockstep.internal.cuda.OnFakeGpus;
import dev.lockstep.internal.util.OffHeap;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Tests users' kernels, and the use of other libraries' memory, streams and contexts. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class InteropTest extends OnFakeGpus {
  @Test
  void memoryAndStreamsOfTheHostOrAnotherGpuAreRefused() {
    ranks.check(
        comm -> {
          Device device = comm.device();
          try (DeviceBuffer own = device.allocate(INT32, 4);
              DeviceStream stream = device.newStream()) {
            long[] peers =
                comm.allGatherObjects(new long[] {own.address(), stream.address()})
                    .get(1 - comm.rank());
            String where =
                "on GPU %d, and this rank has GPU %d".formatted(1 - comm.rank(), comm.rank());
            assertThatThrownBy(() -> device.borrow(peers[0], INT32, 4)).hasMessageContaining(where);
            assertThatThrownBy(() -> device.borrowStream(peers[1])).hasMessageContaining(where);
            assertThatThrownBy(() -> device.borrow(own.address() + 4, INT32, 4))
                .hasMessageContaining("ends after 12 bytes");
            assertThatThrownBy(() -> device.borrow(64, INT32, 4))
                .hasMessageContaining("host memory");
            assertThatThrownBy(() -> device.borrowStream(2)).hasMessageContaining("every thread");
            comm.barrier();
          }
        });
  }

  @Test
  void aCallWaitsForEarlierWorkOnAStreamOfAnotherContextAndNotForLaterWork() {
    ranks.check(
        comm -> {
          long context = FakeCuda.OWN_CONTEXT + comm.rank() + 1;
          long[] handle = new long[1];
          host.cuda.cuCtxPushCurrent(context);
          host.cuda.cuStreamCreate(handle);
          CompletableFuture<Void> later = new CompletableFuture<>();
          try (DeviceBuffer value = comm.device().allocate(INT32, 1);
              DeviceStream stream = comm.device().borrowStream(handle[0])) {
            long address = value.address();
            host.cuda.enqueue(
                handle[0],
                () -> {
                  LockSupport.parkNanos(50_000_000);
                  OffHeap.fromArray(address, new int[] {4}, 0, 4);
                });
            comm.group(
                () -> {
                  comm.onStream(stream).allReduce(value, SUM);
                  host.cuda.enqueue(handle[0], later::join);
                });
            assertThat(value.toIntArray()).containsExactly(8);
            assertThat(stream.mark().isDone()).isFalse();
            assertThat(host.cuda.context()).isEqualTo(context);
          } finally {
            later.complete(null);
            host.cuda.cuStreamDestroy(handle[0]);
          }
        });
  }

  @Test
  void aStreamThatOnlyOrdersCallsReusesItsEvents() {
    ranks.check(
        comm -> {
          try (DeviceBuffer value = comm.device().allocate(INT32, 1);
              DeviceStream stream = comm.device().newStream()) {
            for (int step = 0; step < 1000; step++) {
              comm.onStream(stream).allReduce(value, SUM).await();
            }
          }
        });
    assertThat(host.calls().get("cuEventCreate")).isLessThan(700);
  }

  @Test
  void borrowedMemoryIsHeldUntilAFailedLaunchIsAborted() {
    ranks.check(Communicator::barrier);
    host.nccl.stalled = true;
    List<Boolean> stillLaunching = new CopyOnWriteArrayList<>();
    ranks.failures(
        Map.of("timeout", "300ms"),
        comm -> {
          DeviceBuffer owned = comm.device().allocate(INT32, 1);
          try (DeviceBuffer alias = comm.device().borrow(owned.address(), INT32, 1)) {
            comm.allReduce(alias, SUM);
          } finally {
            stillLaunching.add(Collections.frequency(host.openResources(), "communicator") == 2);
          }
        });
    assertThat(stillLaunching).containsExactly(false, false);
  }

  @Test
  void aKernelIsLoadedOnceAndItsLaunchesAreChecked() {
    for (int job = 0; job < 2; job++) {
      ranks.check(
          comm -> {
            Kernel store = comm.device().compile("", "store");
            try (DeviceBuffer value = comm.device().allocate(INT32, 1)) {
              assertThatThrownBy(() -> store.launch(value))
                  .hasMessageContainingAll("2 parameter(s)", "1 argument(s)");
              assertThatThrownBy(() -> store.launch(value, 1.0))
                  .hasMessageContainingAll("Parameter 2", "4 bytes", "Double");
              assertThatThrownBy(() -> store.block(64, 64, 1).launch(value, 1))
                  .hasMessageContainingAll("64 x 64 x 1", "1024 threads");
              assertThatThrownBy(() -> store.grid(0, 1, 1)).hasMessageContaining("0 x 1 x 1");
              store.threads(101).block(50, 1, 1).launch(value, 100);
              store.threads(0).launch(value, 7);
              assertThat(value.toIntArray()).containsExactly(103);
            }
          });
    }
    assertThat(host.calls()).containsEntry("cuLibraryLoadData", 2);
  }
}
