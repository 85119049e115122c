package dev.lockstep.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Communicator;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Somewhere to run jobs of a fixed number of ranks: threads of this JVM, or a Spark cluster. */
public interface Ranks {
  /** A rank's code. Serializable, since it may run on an executor. */
  interface Body<R> extends Serializable {
    R call(Communicator comm) throws Exception;
  }

  /** A rank's code that only asserts. */
  interface Check extends Serializable {
    void call(Communicator comm) throws Exception;
  }

  int size();

  String backend();

  /** Returns the results by rank, or throws what a user would get. */
  <R> List<R> run(Map<String, String> options, Body<R> body);

  default <R> List<R> run(Body<R> body) {
    return run(Map.of(), body);
  }

  default void check(Check check) {
    check(Map.of(), check);
  }

  default void check(Map<String, String> options, Check check) {
    List<Integer> ran =
        run(
            options,
            comm -> {
              check.call(comm);
              return comm.rank();
            });
    assertThat(ran).isEqualTo(IntStream.range(0, size()).boxed().toList());
  }
}
