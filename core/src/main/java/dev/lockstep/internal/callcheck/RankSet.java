package dev.lockstep.internal.callcheck;

import java.util.List;

/** The ranks of one communicator. It is compared by identity, which is quick. */
public final class RankSet {
  private final String id;
  private final List<Integer> members;

  /**
   * @param id the same on all of its ranks, and empty for the whole stage
   * @param members by rank in the communicator, the rank in the stage
   */
  public RankSet(String id, List<Integer> members) {
    this.id = id;
    this.members = members;
  }

  public String id() {
    return id;
  }

  public List<Integer> members() {
    return members;
  }
}
