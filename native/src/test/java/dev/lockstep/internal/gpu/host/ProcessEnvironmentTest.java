package dev.lockstep.internal.gpu.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class ProcessEnvironmentTest {
  @Test
  void aVariableIsReplacedAndTheOthersStay() {
    ProcessEnvironment.set("LOCKSTEP_TEST", "first");
    ProcessEnvironment.set("LOCKSTEP_TEST", "=second");
    PointerPointer<Pointer> table =
        new PointerPointer<>(new PointerPointer<>(Loader.addressof("environ")).get(0));
    List<String> entries =
        LongStream.iterate(0, i -> table.get(i) != null, i -> i + 1)
            .mapToObj(i -> new BytePointer(table.get(i)).getString())
            .toList();
    assertThat(entries)
        .contains("PATH=" + System.getenv("PATH"))
        .filteredOn(entry -> entry.startsWith("LOCKSTEP_TEST="))
        .containsExactly("LOCKSTEP_TEST==second");
  }
}
