package dev.lockstep.internal.gpu;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.DeviceView;
import dev.lockstep.Graph;
import dev.lockstep.LockstepException;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.cuda.FakeCuda;
import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.NcclApi;
import dev.lockstep.testing.LocalRanks;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Fails each CUDA and NCCL call of a job in turn, from loading to shutdown. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class InjectedFailureTest {
  /** How often a poll runs depends on timing, and its later turns are all alike. */
  private static final int TURNS_OF_A_POLL = 8;

  /** With two ranks, each turn waits for a verdict on the calls, so only some are tried. */
  private static final int TURNS_ON_TWO_RANKS = 3;

  /** A loader makes these, and {@link SpillTest} tries them. */
  private static final String OF_SPILLING = "cuMemHost(Unr|R)egister|adviseHugePages";

  @Test
  void theJobMakesEveryCall() {
    assertThat(callsOfACleanRun(1).keySet())
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(CudaApi.class, NcclApi.class)
                .flatMap(api -> Stream.of(api.getMethods()))
                .map(Method::getName)
                .filter(name -> !name.matches("describe|" + OF_SPILLING))
                .toList());
  }

  static Stream<Arguments> everyCall() {
    return Stream.of(1, 2)
        .flatMap(
            size ->
                callsOfACleanRun(size).entrySet().stream()
                    .map(
                        call -> {
                          boolean poll = call.getKey().matches(".*(Query|AsyncError|ElapsedTime)");
                          return Arguments.of(
                              size,
                              call.getKey(),
                              poll ? Math.min(call.getValue(), TURNS_OF_A_POLL) : call.getValue());
                        }));
  }

  @ParameterizedTest(name = "{1} on {0} ranks")
  @MethodSource("everyCall")
  void aFailureIsReportedAndNothingLeaks(int size, String call, int turns) {
    for (int turn = 1; turn <= turns; turn += size == 1 ? 1 : 1 + turns / TURNS_ON_TWO_RANKS) {
      FakeHost host = new FakeHost();
      host.failAt(call, turn);
      String reports = jobAndShutdown(host, size);
      String where = "turn " + turn + " of " + call;
      if (turn == 1 || host.hasFailed()) {
        assertThat(reports).as(where).contains(call + " returned " + FakeHost.FAILURE, "own words");
      }
      assertThat(host.openResources()).as(where).isEmpty();
      assertThat(host.misuses).as(where).isEmpty();
    }
  }

  private static Map<String, Integer> callsOfACleanRun(int size) {
    FakeHost host = new FakeHost();
    assertThat(jobAndShutdown(host, size)).isEmpty();
    return host.calls();
  }

  private static String jobAndShutdown(FakeHost host, int size) {
    LocalRanks ranks = host.ranks(size);
    Throwable job =
        catchThrowable(
            () ->
                ranks.check(
                    Map.of("maxHostMemory", "64k", "trace", size == 1 ? "trace.json" : ""),
                    InjectedFailureTest::useEverything));
    if (job != null) {
      assertThat(job)
          .isInstanceOf(LockstepException.class)
          .hasMessageMatching("(?s)Rank \\d \\(executor e\\d, host .*");
    }
    return Stream.of(job, catchThrowable(ranks::close))
        .filter(Objects::nonNull)
        .map(Throwable::getMessage)
        .collect(Collectors.joining());
  }

  private static void useEverything(Communicator comm) {
    try (DeviceBuffer input = comm.device().upload(new int[] {1, 2});
        DeviceBuffer output = comm.device().allocate(INT32, 2)) {
      Work first = comm.allReduce(input, output, SUM);
      comm.broadcast(output, 0);
      first.await();
      assertThat(output.toIntArray()).containsExactly(comm.size(), 2 * comm.size());
      DeviceView parts = output.view(0, comm.size());
      Graph graph =
          comm.capture(
              () -> {
                comm.gather(input.view(0, 1), parts, 0);
                comm.scatter(parts, input.view(0, 1), 0);
              });
      graph.launch(); // Left for the task's end to close.
      comm.group(
          () -> {
            comm.send(input, comm.size() - 1 - comm.rank());
            comm.receive(output, comm.size() - 1 - comm.rank());
          });
    }
    openSharedMemory((TaskDevice) comm.device());
    Communicator part = comm.split(0, 0);
    try (DeviceBuffer window = part.allocateWindow(INT32, part.size());
        DeviceBuffer own = comm.device().borrow(window.address(), INT32, 1);
        DeviceStream lent = comm.device().newStream();
        DeviceStream borrowed = comm.device().borrowStream(lent.address())) {
      comm.device().borrowStream(0).close();
      comm.device().compile("", "store").onStream(lent).launch(own, 1);
      part.onStream(borrowed).allToAll(window, window);
      part.reduce(window, SUM, 0);
      part.reduceScatter(window, window.view(part.rank(), 1), SUM).await();
    }
    try {
      comm.device().allocate(INT8, FakeCuda.GPU_BYTES * 3 / 4);
    } catch (OutOfDeviceMemoryException expected) {
      comm.device().allocate(INT8, 1); // Left for the task's end to free.
    }
  }

  private static void openSharedMemory(TaskDevice device) {
    DeviceContext context = device.context().deviceContext();
    try (DeviceBuffer memory = device.allocate(INT32, 1)) {
      byte[] handle = ByteBuffer.allocate(Long.BYTES).putLong(memory.address()).array();
      long address =
          device.context().waiter().lockWhenIdleAndGet(() -> context.driver().openShared(handle));
      context.freeWhenIdle(() -> context.driver().closeShared(address));
    }
  }
}
