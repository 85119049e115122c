package dev.lockstep.internal.comm;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.net.Endpoint;
import dev.lockstep.internal.spi.BackendException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a rank tells the others through the rendezvous.
 *
 * @param leased whether it got its device's lease
 * @param cachedCommId the id of a communicator that it could reuse, or empty
 * @param secret for the new communicator's sockets; only rank 0's is used
 */
public record PeerInfo(
    int rank,
    String executor,
    Endpoint endpoint,
    String uuid,
    String sharingId,
    String library,
    Set<ElementType> unreducible,
    boolean leased,
    String cachedCommId,
    String secret) {

  private static final int OWN_FIELDS = 8;

  public String encode() {
    return String.join(
        "\n",
        executor,
        uuid,
        sharingId,
        library,
        Boolean.toString(leased),
        cachedCommId,
        secret,
        unreducible.stream().map(Enum::name).collect(Collectors.joining(",")),
        String.join("\n", endpoint.fields()));
  }

  public static PeerInfo decode(int rank, String text) {
    String[] fields = text.split("\n", -1);
    if (fields.length != OWN_FIELDS + Endpoint.FIELDS) {
      throw new BackendException(
          ("rank %d sent something else to the barrier's allGather. Every task must call"
                  + " Lockstep.communicator() at the same point among its barrier calls.")
              .formatted(rank));
    }
    return new PeerInfo(
        rank,
        fields[0],
        Endpoint.of(List.of(fields).subList(OWN_FIELDS, fields.length)),
        fields[1],
        fields[2],
        fields[3],
        Arrays.stream(fields[7].split(",", -1))
            .filter(name -> !name.isEmpty())
            .map(ElementType::valueOf)
            .collect(Collectors.toSet()),
        Boolean.parseBoolean(fields[4]),
        fields[5],
        fields[6]);
  }

  /** Returns the rank's name for messages, which leaves out the secret. */
  @Override
  public String toString() {
    return RankSpec.who(rank, executor, endpoint.host());
  }

  /** Throws unless these ranks can form a communicator. Every rank comes to the same verdict. */
  public static void checkCompatible(List<PeerInfo> peers, boolean shareGpus) {
    PeerInfo first = peers.get(0);
    Map<String, PeerInfo> byGpu = new HashMap<>();
    for (PeerInfo peer : peers) {
      if (!peer.library.equals(first.library)) {
        throw new LockstepException(
            "%s runs %s, but %s runs %s. Install one version with the same variables everywhere, or name it in %s."
                .formatted(first, first.library, peer, peer.library, Setting.LIBRARY_PATH));
      }
      if (peer.endpoint.loopback() && spanMachines(peers)) {
        throw new LockstepException(
            "%s listens on a loopback address, since that is what '%s' means on its machine, so ranks on other machines cannot reach it. Correct its /etc/hosts, or set SPARK_LOCAL_IP there."
                .formatted(peer, peer.endpoint.host()));
      }
      String gpu = shareGpus ? peer.uuid + peer.sharingId : peer.uuid;
      PeerInfo other = peer.uuid.isEmpty() ? null : byGpu.putIfAbsent(gpu, peer);
      if (other != null) {
        throw new LockstepException(
            "%s and %s are both on %s. %s"
                .formatted(other, peer, peer.uuid, cure(other, peer, shareGpus)));
      }
    }
  }

  /** Returns whether traffic between these ranks crosses a network. */
  public static boolean spanMachines(List<PeerInfo> peers) {
    return peers.stream().map(peer -> peer.endpoint.machine()).distinct().count() > 1;
  }

  private static String cure(PeerInfo one, PeerInfo other, boolean shareGpus) {
    if (one.executor.equals(other.executor)) {
      return "Ranks in one executor cannot share a GPU. Give each task a whole one with"
          + " spark.task.resource.gpu.amount=1, or let Lockstep.on(...).run(...) place the ranks.";
    }
    if (shareGpus) {
      return "These executors ran a job before GPUs were shared, and that choice lasts. Set %s=true for the whole application."
          .formatted(Setting.SHARE_GPUS);
    }
    return "Give each executor its own with spark.executor.resource.gpu.amount, or for development set %s=true."
        .formatted(Setting.SHARE_GPUS);
  }
}
