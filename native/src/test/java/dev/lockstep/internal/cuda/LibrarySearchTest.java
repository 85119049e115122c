package dev.lockstep.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.gpu.host.LibraryFolders.Found;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibrarySearchTest {
  @TempDir Path root;

  @Test
  void eachPlaceYieldsToTheOneBeforeIt() throws IOException {
    install("usr/lib64", LibrarySearch.DRIVER);
    install("usr/local/cuda/lib64", LibrarySearch.RUNTIME);
    Files.createDirectories(root.resolve("conda/conda-meta"));
    install("venv/bin", "python3");
    Map<String, String> env =
        Map.of(
            "LD_LIBRARY_PATH",
            ":" + root.resolve("ld"),
            "CONDA_PREFIX",
            root.resolve("conda").toString(),
            "PATH",
            root.resolve("venv/bin").toString());
    String setting = Files.createDirectory(root.resolve("chosen")).toString();
    String[][] places = {
      {"usr/lib/x86_64-linux-gnu", "the system"},
      {"venv/lib/python3.12/site-packages/nvidia/nccl/lib", "pip"},
      {"conda/lib", "conda"},
      {"ld", "LD_LIBRARY_PATH"},
      {"chosen", "spark.lockstep.libraryPath"}
    };
    for (String[] place : places) {
      Path file = install(place[0], LibrarySearch.NCCL);
      assertThat(new LibrarySearch(setting, env, root).findAll())
          .last()
          .isEqualTo(new Found(file, place[1]));
    }
  }

  @Test
  void theLinkersFoldersCountButNotItsStubs() throws IOException {
    install("opt/cuda/stubs", LibrarySearch.DRIVER);
    List<Path> real =
        List.of(
            install("opt/nv", LibrarySearch.DRIVER),
            install("opt/nv", LibrarySearch.RUNTIME),
            install("opt/nv", LibrarySearch.NCCL));
    Files.writeString(
        install("etc/ld.so.conf.d", "cuda.conf"), "# CUDA\n/opt/cuda/stubs\n/opt/nv\n");
    assertThat(new LibrarySearch("", Map.of(), root).findAll()).map(Found::file).isEqualTo(real);
  }

  @Test
  void whatIsMissingIsNamedWithThePlacesSearched() throws IOException {
    install("usr/lib", LibrarySearch.DRIVER);
    install("usr/lib", LibrarySearch.RUNTIME);
    assertThatThrownBy(new LibrarySearch("", Map.of("LD_LIBRARY_PATH", "/nowhere"), root)::findAll)
        .hasMessageContainingAll(
            "lacks libnccl.so.2.",
            "/nowhere",
            root.resolve("usr/lib64").toString(),
            "spark.lockstep.libraryPath");
  }

  @Test
  void aHostWithTheOtherCudaIsToldOfTheOtherJar() throws IOException {
    install("usr/lib", LibrarySearch.DRIVER);
    install("usr/lib", LibrarySearch.NCCL);
    Path runtime = install("usr/lib", "libcudart.so.12");

    assertThatThrownBy(new LibrarySearch("", Map.of(), root)::findAll)
        .hasMessageContainingAll(
            runtime.toString(), "built for CUDA 13", "lockstep-cuda12.jar", "cuda=12");
  }

  @Test
  void aSettingThatNamesNoFolderIsAnError() {
    assertThatThrownBy(() -> new LibrarySearch("/no/such/folder", Map.of(), root))
        .hasMessageContainingAll("spark.lockstep.libraryPath", "/no/such/folder");
  }

  private Path install(String folder, String name) throws IOException {
    return Files.createFile(Files.createDirectories(root.resolve(folder)).resolve(name));
  }

  @Test
  void aMissingCompilerNamesItsPackage(@TempDir Path empty) {
    assertThatThrownBy(() -> new LibrarySearch("", Map.of(), empty).findCompiler())
        .hasMessageContainingAll("libnvrtc.so.13", "nvidia-cuda-nvrtc", empty.toString());
  }
}
