package dev.lockstep.internal.net;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;

/**
 * Where a rank listens.
 *
 * @param host the name or address that Spark uses for its executor
 * @param machine its kernel's host name and boot id, by which NCCL also tells hosts apart
 * @param loopback whether {@code host} means a loopback address there
 * @param certificate for TLS; empty if traffic is not encrypted
 */
public record Endpoint(
    String host, int port, String machine, boolean loopback, String certificate) {
  /** The number of {@link #fields}. */
  public static final int FIELDS = 5;

  /** Returns that of a task which has no peers. */
  public static Endpoint none(String host) {
    return new Endpoint(host, 0, "", false, "");
  }

  public static Endpoint of(List<String> fields) {
    return new Endpoint(
        fields.get(0),
        Integer.parseInt(fields.get(1)),
        fields.get(2),
        Boolean.parseBoolean(fields.get(3)),
        fields.get(4));
  }

  public List<String> fields() {
    return List.of(host, Integer.toString(port), machine, Boolean.toString(loopback), certificate);
  }

  InetSocketAddress resolve() throws UnknownHostException {
    return new InetSocketAddress(InetAddress.getByName(host), port);
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
