package dev.lockstep.internal.spark.python;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.Communicator;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.comm.PeerInfo;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.PortRange;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.net.Sockets;
import dev.lockstep.internal.task.RankContext;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a worker is told first, as JSON. The codes of its requests are places in the lists of names.
 */
final class Welcome {
  /** Raise it with any change to this or to the requests, and in Python too. */
  private static final int VERSION = 1;

  private Welcome() {}

  static byte[] of(Communicator comm, WorkerChannel channel) throws IOException {
    RankContext context = ((TaskDevice) comm.device()).context();
    RankSpec spec = context.spec();
    Map<String, Object> facts = new HashMap<>();
    facts.put("version", VERSION);
    facts.put("socket", channel.socket().toString());
    facts.put("secret", channel.secret());
    facts.put("operations", CallServer.Operation.values());
    facts.put("types", ElementType.values());
    facts.put("reductions", ReduceOp.values());
    facts.put("rank", comm.rank());
    facts.put("attempt", comm.attempt());
    facts.put("backend", spec.backend().name());
    facts.put(
        "gpu",
        spec.backend().usesGpus() ? Integer.parseInt(spec.backend().resolve(spec.device())) : -1);
    facts.put(
        "hosts",
        context.cachedComm().peers().stream().map(peer -> peer.endpoint().host()).toList());
    facts.put("interface", Sockets.interfaceOf(spec.device().host()).orElse(""));
    facts.put("variables", spec.backend().exportedVariables());
    PortRange ports = spec.options().get(Setting.PORTS);
    facts.put("ports", List.of(ports.first(), ports.last()));
    facts.put("maxObjectSize", spec.options().get(Setting.MAX_OBJECT_SIZE));
    facts.put(
        "mustEncrypt",
        spec.options().get(Setting.REQUIRE_ENCRYPTION)
            && PeerInfo.spanMachines(context.cachedComm().peers()));
    return new ObjectMapper().writeValueAsBytes(facts);
  }
}
