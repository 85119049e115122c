package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A digest of a task's calls. No backend compares them, and after a disagreement the results may be
 * garbage and the communicator is out of step, so each task compares digests as it ends.
 *
 * <p>One thread records at a time; any may read.
 */
final class CallLog {
  private final String who;
  private volatile @Nullable Call last;
  private long hash;

  CallLog(String who) {
    this.who = who;
  }

  Call record(String operation, long count, ElementType type, Object detail) {
    Call call = new Call(calls() + 1, operation, count, type, detail);
    hash = Long.rotateLeft(hash ^ call.fingerprint(), 29) * 0x9e3779b97f4a7c15L;
    last = call;
    return call;
  }

  String digest() {
    return calls() + "\n" + hash + "\n" + who + " ended after " + lastCall();
  }

  /** Throws if this rank has made more calls than one that has ended with this digest. */
  void checkNotPast(String digest) {
    if (calls() > Long.parseLong(field(digest, 0))) {
      throw disagreement(digest, who + " is at " + lastCall());
    }
  }

  void checkSame(String digest) {
    String own = digest();
    if (!field(own, 0).equals(field(digest, 0)) || !field(own, 1).equals(field(digest, 1))) {
      throw disagreement(digest, field(own, 2));
    }
  }

  private long calls() {
    Call call = last;
    return call == null ? 0 : call.number();
  }

  String lastCall() {
    return Objects.toString(last, "no calls");
  }

  private static String field(String digest, int index) {
    return digest.split("\n", 3)[index];
  }

  private static LockstepException disagreement(String digest, String own) {
    return new LockstepException(
        "The ranks made different calls: %s, but %s. Every rank must make the same collective calls in the same order."
            .formatted(field(digest, 2), own));
  }
}
