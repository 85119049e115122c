package dev.lockstep.internal.ml.train;

import dev.lockstep.Communicator;
import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;

/** The checkpoints that a driver would hold for a rank. */
public final class FakeDriver {
  private FakeDriver() {}

  /**
   * Returns a communicator that has an earlier attempt's state, and adds the new ones to a list.
   */
  public static <S extends Serializable> Communicator withCheckpoints(
      Communicator comm, Class<S> type, Optional<S> earlier, List<S> saved) {
    return (Communicator)
        Proxy.newProxyInstance(
            Communicator.class.getClassLoader(),
            new Class<?>[] {Communicator.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "checkpoint" -> earlier.map(Serialized::write);
                  case "saveCheckpoint" ->
                      saved.add(type.cast(Serialized.read((byte[]) arguments[0])));
                  default -> method.invoke(comm, arguments);
                });
  }
}
