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
import dev.lockstep.internal.rocm.FakeAmdHost;
import dev.lockstep.testing.LocalRanks;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Fails each call to either vendor's libraries of a job in turn, from loading to shutdown. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class InjectedFailureTest {
  /** How often a poll runs depends on timing, and its later turns are all alike. */
  private static final int TURNS_OF_A_POLL = 8;

  /** With two ranks, each turn waits for a verdict on the calls, so only some are tried. */
  private static final int TURNS_ON_TWO_RANKS = 3;

  /**
   * A loader makes the first ones, and {@link SpillTest} tries them. The last needs a card without
   * a UUID.
   */
  private static final String OF_OTHER_TESTS =
      ".*Host(Unr|R)egister|adviseHugePages|hipDeviceGetPCIBusId";

  static Stream<Named<Supplier<FakeHost>>> vendors() {
    return Stream.of(Named.of("NVIDIA", FakeHost::new), Named.of("AMD", FakeAmdHost::new));
  }

  @ParameterizedTest
  @MethodSource("vendors")
  void theJobMakesEveryCall(Supplier<FakeHost> vendor) {
    assertThat(callsOfACleanRun(vendor.get(), 1).keySet())
        .containsExactlyInAnyOrderElementsOf(
            vendor.get().interfaces().stream()
                .flatMap(api -> Stream.of(api.getMethods()))
                .map(Method::getName)
                .filter(name -> !name.matches(FakeHost.NEVER_FAILING + "|" + OF_OTHER_TESTS))
                .toList());
  }

  static Stream<Arguments> everyCall() {
    List<Arguments> all = new ArrayList<>();
    for (Named<Supplier<FakeHost>> vendor : vendors().toList()) {
      for (int size : List.of(1, 2)) {
        callsOfACleanRun(vendor.getPayload().get(), size)
            .forEach(
                (call, turns) -> {
                  boolean poll = call.matches(".*(Query|AsyncError|ElapsedTime)");
                  all.add(
                      Arguments.of(
                          vendor, size, call, poll ? Math.min(turns, TURNS_OF_A_POLL) : turns));
                });
      }
    }
    return all.stream();
  }

  @ParameterizedTest(name = "{2} on {1} ranks of {0}")
  @MethodSource("everyCall")
  void aFailureIsReportedAndNothingLeaks(
      Supplier<FakeHost> vendor, int size, String call, int turns) {
    for (int turn = 1; turn <= turns; turn += size == 1 ? 1 : 1 + turns / TURNS_ON_TWO_RANKS) {
      FakeHost host = vendor.get();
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

  private static Map<String, Integer> callsOfACleanRun(FakeHost host, int size) {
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
    if (comm.device().backend().equals("nccl")) {
      openSharedMemory((TaskDevice) comm.device());
    }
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
