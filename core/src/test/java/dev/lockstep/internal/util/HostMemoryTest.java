package dev.lockstep.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests that read Linux's memory files, as a host and its containers show them. */
class HostMemoryTest {
  private static final HostMemory HOST = new HostMemory(900L << 20, 1000L << 20);

  @TempDir Path root;

  @BeforeEach
  void writeTheHostsFigures() throws IOException {
    write("proc/meminfo", "MemTotal:  1024000 kB\nMemFree:  1 kB\nMemAvailable:  921600 kB\n");
  }

  @Test
  void aPodHasWhatIsLeftOfItsLimitWithItsFileCache() throws IOException {
    write("proc/self/cgroup", "0::/\n");
    write("sys/fs/cgroup/memory.max", "1000\n");
    write("sys/fs/cgroup/memory.current", "990\n");
    write("sys/fs/cgroup/memory.stat", "anon 900\ninactive_file 50\nactive_file 20\n");
    assertThat(HostMemory.limits(root, Long.MAX_VALUE))
        .containsExactly(HOST, new HostMemory(80, 1000));
  }

  @Test
  void aGroupAboveThisOneCountsAndOneWithoutALimitDoesNot() throws IOException {
    write("proc/self/cgroup", "5:cpu:/other\n4:memory:/yarn/container_1\n0::/\n");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    write("sys/fs/cgroup/memory/memory.usage_in_bytes", "5000\n");
    write("sys/fs/cgroup/memory/yarn/memory.limit_in_bytes", "4000\n");
    write("sys/fs/cgroup/memory/yarn/memory.usage_in_bytes", "3000\n");
    write("sys/fs/cgroup/memory/yarn/memory.stat", "inactive_file 1\ntotal_inactive_file 7\n");
    write("sys/fs/cgroup/memory/yarn/container_1/memory.limit_in_bytes", "2000\n");
    write("sys/fs/cgroup/memory/yarn/container_1/memory.usage_in_bytes", "100\n");
    write("sys/fs/cgroup/memory.max", "max\n");
    write("sys/fs/cgroup/memory.current", "100\n");
    assertThat(HostMemory.limits(root, Long.MAX_VALUE))
        .containsExactly(HOST, new HostMemory(1900, 2000), new HostMemory(1007, 4000));
  }

  @Test
  void aContainerThatIsOnlyMeasuredHasWhatThisProcessLeaves() throws IOException {
    write("proc/self/status", "VmHWM:\t    9 kB\nVmRSS:\t       3 kB\n");
    assertThat(HostMemory.limits(root, 4096)).containsExactly(new HostMemory(1024, 4096), HOST);
  }

  @Test
  void anotherSystemTellsNothing() {
    assertThat(HostMemory.limits(root.resolve("empty"), Long.MAX_VALUE)).isEmpty();
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }
}
