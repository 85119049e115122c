package dev.lockstep.internal.gpu.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The GPUs that a process's variables leave it, which its driver numbers from 0.
 *
 * @param addresses by that number, each GPU's index on the host or its UUID; empty if all are
 *     visible
 * @param settings the variables that are set, for messages
 */
public record VisibleDevices(Optional<List<String>> addresses, String settings) {
  /** Each variable picks from what the one before it has left. */
  public static VisibleDevices of(List<String> variables, Map<String, String> environment) {
    Optional<List<String>> addresses = Optional.empty();
    List<String> settings = new ArrayList<>();
    for (String variable : variables) {
      String value = environment.get(variable);
      if (value != null) {
        List<String> entries = List.of(value.strip().split("\\s*,\\s*"));
        addresses = Optional.of(pick(entries, addresses));
        settings.add(variable + "=" + String.join(",", entries));
      }
    }
    return new VisibleDevices(addresses, String.join(" and ", settings));
  }

  /** Returns how many of a host's GPUs are left. */
  public int count(int onHost) {
    return Math.min(onHost, addresses.map(List::size).orElse(onHost));
  }

  /** A driver stops at the first entry that names no GPU, such as -1. */
  private static List<String> pick(List<String> entries, Optional<List<String>> left) {
    List<String> picked = new ArrayList<>();
    for (String entry : entries) {
      boolean index = entry.matches("\\d{1,9}");
      if (index
          ? left.isPresent() && Integer.parseInt(entry) >= left.get().size()
          : !entry.matches("(GPU|MIG)-.+")) {
        break;
      }
      picked.add(index && left.isPresent() ? left.get().get(Integer.parseInt(entry)) : entry);
    }
    return picked;
  }
}
