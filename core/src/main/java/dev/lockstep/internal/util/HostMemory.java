package dev.lockstep.internal.util;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The memory of this host, or of a container that this process is in.
 *
 * @param available what could be taken without swapping, or being killed
 */
public record HostMemory(long available, long total) {
  private static final CgroupFiles V1 =
      new CgroupFiles(
          "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_");
  private static final CgroupFiles V2 =
      new CgroupFiles("sys/fs/cgroup", "memory.max", "memory.current", "");

  private static volatile long granted = Long.MAX_VALUE;

  /**
   * The file names of one version of cgroups. {@code prefix} marks the statistics that include the
   * cgroups below.
   */
  private record CgroupFiles(String mount, String limit, String usage, String prefix) {}

  /**
   * Sets the size of a container that no control group shows. YARN by default only measures a
   * container's processes, and kills them if they take more.
   */
  public static void grant(long bytes) {
    granted = bytes;
  }

  /** Returns the size of the container, if there is one, and else of the host. */
  public static long totalBytes() {
    return Math.min(
        granted,
        ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
            .getTotalMemorySize());
  }

  /** Returns whether a twentieth of it would be left after that many more bytes. */
  public boolean hasRoomFor(long bytes) {
    return bytes <= room();
  }

  /** Returns how many more bytes would leave a twentieth of it. */
  public long room() {
    return available - total / 20;
  }

  /** Returns this process's {@link #limits(Path, long)}. */
  public static List<HostMemory> limits() {
    return limits(Path.of("/"), granted);
  }

  /**
   * Returns the host's figures, and those of each control group around this process that has a
   * limit. Only Linux tells them, in files: the JVM counts the file cache as used.
   */
  static List<HostMemory> limits(Path root, long grantedBytes) {
    List<HostMemory> limits = new ArrayList<>();
    if (grantedBytes < Long.MAX_VALUE) {
      long used = field(read(root.resolve("proc/self/status")), "VmRSS") << 10;
      limits.add(new HostMemory(Math.max(0, grantedBytes - used), grantedBytes));
    }
    String host = read(root.resolve("proc/meminfo"));
    if (host.contains("MemAvailable")) {
      limits.add(new HostMemory(field(host, "MemAvailable") << 10, field(host, "MemTotal") << 10));
    }
    for (String line : read(root.resolve("proc/self/cgroup")).lines().toList()) {
      String[] fields = line.split(":", 3);
      if (fields[1].isEmpty() || List.of(fields[1].split(",", -1)).contains("memory")) {
        CgroupFiles files = fields[1].isEmpty() ? V2 : V1;
        Path mount = root.resolve(files.mount);
        // A container may have its own cgroup mounted as the root, so the walk ends there.
        for (Path cgroup = mount.resolve(fields[2].substring(1));
            cgroup != null && cgroup.startsWith(mount);
            cgroup = cgroup.getParent()) {
          ofCgroup(cgroup, files).ifPresent(limits::add);
        }
      }
    }
    return limits;
  }

  private static Optional<HostMemory> ofCgroup(Path cgroup, CgroupFiles files) {
    String limit = read(cgroup.resolve(files.limit));
    String usage = read(cgroup.resolve(files.usage));
    // No limit is written as "max", or as a number of 19 digits.
    if (!limit.matches("\\d{1,18}") || usage.isEmpty()) {
      return Optional.empty();
    }
    String statistics = read(cgroup.resolve("memory.stat"));
    long cache =
        field(statistics, files.prefix + "active_file")
            + field(statistics, files.prefix + "inactive_file");
    long total = Long.parseLong(limit);
    return Optional.of(new HostMemory(Math.max(0, total - Long.parseLong(usage) + cache), total));
  }

  private static long field(String text, String name) {
    Matcher line = Pattern.compile("(?m)^" + name + ":?\\s+(\\d+)").matcher(text);
    return line.find() ? Long.parseLong(line.group(1)) : 0;
  }

  private static String read(Path file) {
    try {
      return Files.readString(file).strip();
    } catch (IOException absent) {
      return "";
    }
  }
}
