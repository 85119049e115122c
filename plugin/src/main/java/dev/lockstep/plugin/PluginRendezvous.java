package dev.lockstep.plugin;

import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.comm.Rendezvous;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spark.shim.BlockingCall;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.plugin.PluginContext;

/** Meets the other ranks at the driver's {@link Noticeboard}. */
final class PluginRendezvous implements Rendezvous {
  private static final long LONGEST_PAUSE_MILLIS = 100;

  private final PluginContext plugin;
  private final RankSpec spec;
  private int rounds;

  PluginRendezvous(PluginContext plugin, RankSpec spec) {
    this.plugin = plugin;
    this.spec = spec;
  }

  @Override
  public List<String> allGather(String message, Wait wait) {
    String notice =
        new Notice(spec.stage() + "#" + rounds++, spec.rank(), spec.size(), message).encode();
    return BlockingCall.run(() -> poll(notice), wait);
  }

  /** Pauses for a tenth of the time spent, since one driver thread answers every rank. */
  private List<String> poll(String notice) throws Exception {
    long start = System.nanoTime();
    while (true) {
      String reply = (String) plugin.ask(notice);
      if (!reply.equals(Noticeboard.INCOMPLETE)) {
        return List.of(reply.split(Notice.SEPARATOR, -1)).subList(0, spec.size());
      }
      Thread.sleep(
          Math.min(
              1 + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) / 10,
              LONGEST_PAUSE_MILLIS));
    }
  }
}
